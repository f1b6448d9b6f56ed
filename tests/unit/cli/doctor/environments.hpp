#pragma once

#include "builders.hpp"
#include "cli/doctor/checks/checks.hpp"

/// Short ways to write what `doctor` and `pick` would have read.
namespace torch_arch_guard::doctor {

/// An unguarded module with one fatbin for each arch list.
inline Contents binary(const Strings& fatbins, const std::string& name = "_ext",
                       std::string_view cuda = "13.0") {
  Contents file;
  file.path = "/site-packages/ops/" + name + ".abi3.so";
  for (const std::string& spec : fatbins) {
    CodeUnit& unit = file.units.emplace_back();
    unit.toolkit = version(cuda);
    for (const Image& image : images(spec, cuda)) unit.fatbin.entries.push_back({image});
  }
  return file;
}

/// The file that a build with this manifest links.
inline Contents guarded(const Manifest& manifest) {
  Strings fatbins = {to_spec(manifest.images)};
  for (const Group& group : manifest.groups) {
    if (!group.external) fatbins.push_back(to_spec(group.images));
  }
  Contents file = binary(fatbins, "_ext", manifest.nvcc.text);
  file.manifest = manifest;
  return file;
}

/// A torch for CUDA 13.0 and the package `ops`, which links it, on simulated GPUs.
inline Environment environment(std::string_view gpus, const std::vector<Contents>& files) {
  Environment env;
  env.python = {"python", {3, 12}, "", "x86_64", {}, {}, {}, "/site-packages/torch"};
  env.machine = machine(gpus);
  env.machine.simulated = true;
  env.torch = libtorch("2.9.0", "13.0", "7.5 8.0 9.0 10.0 12.0");
  Extension& ops =
      env.extensions.emplace_back(Extension{{"ops", "/site-packages/ops", {}, {{"ops", "1.0"}}}});
  std::vector<const Contents*> all;
  for (const Contents& file : files) {
    ExtensionFile& entry = ops.files.emplace_back();
    entry.path = file.path;
    entry.links_torch = true;
    entry.code = file;
    all.push_back(&file);
  }
  ops.code = package_of(ops.name, all);
  return env;
}

/// The findings that are no mere notes.
inline Findings problems(const Environment& env) {
  Findings found = diagnose(env);
  drop_latent(found);
  while (!found.empty() && found.back().severity == Severity::kOk) found.pop_back();
  return found;
}

}  // namespace torch_arch_guard::doctor
