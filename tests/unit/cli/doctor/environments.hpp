// This header builds fake environments for the unit tests of `doctor` and `pick`.
#pragma once

#include "builders.hpp"
#include "cli/doctor/checks/checks.hpp"

namespace torch_arch_guard::doctor {

/// Returns the contents of an unguarded module that has one fatbin for each arch list.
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

/// Returns the contents of the module that a guarded build with this manifest would produce.
inline Contents guarded(const Manifest& manifest) {
  Strings fatbins = {to_spec(manifest.images)};
  for (const Group& group : manifest.groups) {
    if (!group.external) fatbins.push_back(to_spec(group.images));
  }
  Contents file = binary(fatbins, "_ext", manifest.nvcc.text);
  file.manifest = manifest;
  return file;
}

/// Returns an environment with simulated GPUs, a torch for CUDA 13.0, and a package `ops` that
/// consists of `files` and links torch.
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

/// Returns the warnings and errors that doctor reports for the environment.
inline Findings problems(const Environment& env) {
  Findings found = diagnose(env);
  drop_tentative(found);
  while (!found.empty() && found.back().severity == Severity::kOk) found.pop_back();
  return found;
}

}  // namespace torch_arch_guard::doctor
