#include "helper/verify/after_linking.hpp"

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <ios>
#include <iterator>
#include <map>
#include <system_error>

#include "common/abi/entry_points.hpp"
#include "common/abi/requirements.hpp"
#include "common/arch_plan/verify.hpp"
#include "common/arch_plan/write_manifest.hpp"
#include "common/pyenv/module_names.hpp"
#include "common/run_session/session.hpp"
#include "common/util/directories.hpp"
#include "common/util/paths.hpp"
#include "helper/verify/each_fatbin.hpp"
#include "runtime/binary/library.hpp"

namespace torch_arch_guard {
namespace {

// Warns about each Python entry point that the guard does not wrap. The guard wraps only
// PyInit_<output name>, and a module that is renamed after the build has a different entry point.
void warn_of_unguarded_entry_points(Source& file, const Sections& sections,
                                    const std::string& name) {
  for (const std::string& module : python_entry_points(file, sections)) {
    // On Windows the project's own entry point stays exported, under its new name.
    if (module == name || module == concat({name, kUnguarded})) continue;
    const std::string text =
        concat({"TorchArchGuard: warning: importing ", printable(module), " is not guarded, as ",
                "the target's output name is ", name, ".\nFix: set its PREFIX to \"\" and its ",
                "OUTPUT_NAME to ", printable(module), ".\n"});
    std::fputs(text.c_str(), stderr);
  }
}

// Throws Error if the manifest promises a stable ABI, but the file uses symbols outside that ABI.
void require_stable_abi(Source& file, const Sections& sections, const std::string& path,
                        const Manifest& manifest) {
  if (!manifest.oldest_python && !manifest.oldest_torch) return;
  const AbiRequirements abi_requirements =
      abi_requirements_of(name_of(path), read_imports(file, sections));
  const std::string torch =
      manifest.oldest_torch ? torch_abi_violation(abi_requirements, *manifest.oldest_torch) : "";
  const std::string python =
      manifest.oldest_python ? python_abi_violation(abi_requirements, *manifest.oldest_python) : "";
  if (torch.empty() && python.empty()) return;
  fail(
      {"does not keep to the stable ABI:", torch.empty() ? "" : "\n  it ", torch,
       python.empty() ? "" : "\n  it ", python,
       "\nFix: in it and in all that it links, use only torch/csrc/stable, torch/headeronly and",
       "\nPython's limited API, and name a module NAME.abi3.so. Or build without the stable ABI."});
}

// Returns the images of each fatbin in the linked file, except for fatbins that came from NVIDIA's
// static libraries. `nvidia_files` has the paths of those libraries, one on each line.
std::vector<Images> non_nvidia_fatbins(Source& file, const std::string& path,
                                       std::string_view nvidia_files) {
  std::multimap<std::uint64_t, Fatbin> by_size;
  each_fatbin(path, [&](Source&, const Fatbin& fatbin) {
    by_size.emplace(fatbin.end - fatbin.offset, fatbin);
    return true;
  });
  // The linker copies fatbins unchanged, so NVIDIA's fatbins can be recognised by comparing bytes.
  const auto drop_copies = [&](Source& library, const Fatbin& nvidia_fatbin) {
    const std::uint64_t size = nvidia_fatbin.end - nvidia_fatbin.offset;
    for (auto at = by_size.lower_bound(size); at != by_size.end() && at->first == size;) {
      const bool same =
          file.peek(at->second.offset, size) == library.peek(nvidia_fatbin.offset, size);
      at = same ? by_size.erase(at) : std::next(at);
    }
    return true;
  };
  for (const std::string_view library : split(nvidia_files, "\n")) {
    try {
      each_fatbin(std::string(library), drop_copies);
    } catch (const Error&) {
      // The list has every path at which a library might appear, so some of the paths do not exist.
      continue;
    }
  }
  std::vector<Images> fatbins;
  fatbins.reserve(by_size.size());
  for (const auto& entry : by_size) fatbins.push_back(entry.second.images());
  return fatbins;
}

// Overwrites the manifest section of the linked file with `text`, padded with zero bytes.
void rewrite_manifest(const std::string& path, const Sections& sections, std::string text) {
  const auto section = std::find_if(sections.begin(), sections.end(), [](const Section& one) {
    return one.role == SectionRole::kManifest;
  });
  if (text.size() >= section->size) fail({"has too many lists of archs for its manifest"});
  text.resize(section->size);
  std::fstream file(os::to_path(path), std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(static_cast<std::streamoff>(section->offset));
  if (!(file << text).flush()) fail({"cannot be written"});
}

// Compares the linked file with its manifest, and returns the differences. An open manifest is
// rewritten to match the file instead, and there are then no differences.
Strings verify_or_update_manifest(const std::string& path, const std::string& directory) {
  const auto in_directory = [&](std::string_view name) {
    return directory.empty() ? "" : read_text(concat({directory, "/", name}));
  };
  FileSource file(path);
  const Sections sections = library_format(platform_of(file)).sections(file);
  const std::optional<Json> json = read_manifest(file, sections);
  if (!json) fail({"has lost its manifest: the linker dropped the .torch_arch_guard section"});
  Manifest manifest = manifest_from_json(*json);
  warn_of_unguarded_entry_points(file, sections, manifest.name);
  require_stable_abi(file, sections, path, manifest);
  const std::vector<Images> fatbins =
      non_nvidia_fatbins(file, path, in_directory(kNvidiaLibrariesFile));

  Manifest without_nvidia = manifest;
  if (manifest.prebuilt == Prebuilt::kNvidia) without_nvidia.prebuilt = Prebuilt::kOther;
  Strings problems = manifest_differences(without_nvidia, fatbins);
  const bool is_unplanned = manifest.rule == Rule::kKeep || (!manifest.nvcc && !fatbins.empty());
  if (!in_directory(kOpenManifestFile).empty() && (is_unplanned || !problems.empty())) {
    if (manifest.rule != Rule::kKeep) {
      session::add({session::Kind::kAdapted, directory, "the project chose these archs itself"});
    }
    manifest = manifest_as_built(manifest, fatbins);
    const std::string text = to_json(manifest).dump();
    if (text != json->dump()) rewrite_manifest(path, sections, text);
    problems.clear();
  }
  // A JIT build is verified on every load, so the file is added to the summary of `run` only if it
  // was linked during this `run`.
  if (problems.empty() && session::is_new(path, session::directory())) {
    session::add_kept(directory);
    session::add({session::Kind::kLinked, directory, real_path(path), to_json(manifest)});
  }
  return problems;
}

}  // namespace

void verify_or_delete(const std::string& path, const std::string& directory) {
  constexpr std::string_view kFix =
      "\nFix: remove -gencode and -arch from NVCC_APPEND_FLAGS and from compiler wrappers, and"
      "\nrebuild prebuilt CUDA libraries for the same archs. Choose archs with ARCHS or"
      "\ntorch_arch_guard_source_archs(); in Python, with archs or source_archs.";
  try {
    const Strings problems = verify_or_update_manifest(path, directory);
    if (problems.empty()) return;
    fail({"does not hold the GPU code that was planned:\n  ", join(problems, "\n  "), kFix});
  } catch (const Error& error) {
    std::error_code ignored;
    std::filesystem::remove(os::to_path(path), ignored);
    fail({"TorchArchGuard: ", printable(path), " ", error.what()});
  }
}

}  // namespace torch_arch_guard
