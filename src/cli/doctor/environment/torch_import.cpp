#include "cli/doctor/environment/torch_import.hpp"

#include <algorithm>
#include <iterator>

#include "common/toolchain/nvidia_libraries.hpp"
#include "common/util/directories.hpp"
#include "runtime/binary/elf.hpp"
#include "runtime/binary/fatbin.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::doctor {
namespace {

// From this version on, torch preloads NVRTC and nvJitLink from NVIDIA's wheels, before any library
// search can find other copies (pytorch/pytorch#138460).
constexpr Version kFirstTorchToPreload = {2, 6};
constexpr const char* kPreloaded[] = {"libnvrtc.so.", "libnvJitLink.so."};

// Loads cuDNN's sub-libraries, which libcudnn.so opens at first use. LD_LIBRARY_PATH takes priority
// over libcudnn's RUNPATH, so they may come from another installation.
void open_cudnn_parts(Loader& loader) {
  const std::vector<Loaded>& loaded = loader.loaded();
  const auto is_main_library = [](const Loaded& library) {
    return starts_with(library.name, "libcudnn.so.");
  };
  const auto main_library = std::find_if(loaded.begin(), loaded.end(), is_main_library);
  if (main_library == loaded.end()) return;
  const auto caller = static_cast<std::size_t>(main_library - loaded.begin());
  const std::string suffix = concat({".so.", after(main_library->name, ".so.")});
  // cuDNN 9 first tries the file name with the full version number, which only a library of the
  // same release has.
  const bool by_full_name = parse_version(after(suffix, ".so.")).value_or(Version{}).major >= 9;
  for (const std::string& part : entries_of(directory_of(main_library->object.path), "libcudnn_")) {
    if (!ends_with(part, suffix)) continue;
    loader.open(name_of(by_full_name ? real_path(part) : part), caller);
  }
}

std::vector<Images> general_fatbins(const CudaLibrary& library) {
  std::vector<Images> fatbins;
  if (!holds_general_kernels(library.name)) return fatbins;
  try {
    FileSource file(library.path);
    for (const Section& section : elf_sections(file)) {
      if (!section.holds_fatbins()) continue;
      for (const Fatbin& fatbin : read_fatbins(file, section)) fatbins.push_back(fatbin.images());
    }
  } catch (const Error&) {
    return {};
  }
  return fatbins;
}

CudaLibrary describe_library(const Loaded& library, const PythonEnvironment& python,
                             const std::map<std::string, std::string>& wheels) {
  CudaLibrary found;
  found.name = library.object.soname.empty() ? name_of(library.name) : library.object.soname;
  found.path = library.object.path;
  found.route = library.route;
  found.fatbins = general_fatbins(found);
  Strings copies = {concat({python.torch, "/lib/", found.name})};
  if (wheels.count(found.name) > 0) copies.push_back(wheels.at(found.name));
  if (os::exists(python.prefix + "/conda-meta")) {
    copies.push_back(concat({python.prefix, "/lib/", found.name}));
  }
  const auto torch_copy = std::find_if(copies.begin(), copies.end(), os::exists);
  found.is_torch_copy = torch_copy != copies.end() && same_library(*torch_copy, found.path);
  if (found.is_torch_copy) return found;
  if (torch_copy != copies.end()) found.torch_copy_path = *torch_copy;
  found.cuda = cuda_of_directory(directory_of(found.path));
  return found;
}

}  // namespace

std::map<std::string, std::string> nvidia_wheel_libraries(const PythonEnvironment& python) {
  std::map<std::string, std::string> libraries;
  for (const std::string& site : python.path) {
    for (const std::string& wheel : entries_of(site + "/nvidia")) {
      for (const std::string& path : entries_of(wheel + "/lib", "lib")) {
        libraries.emplace(name_of(path), path);
      }
    }
  }
  return libraries;
}

TorchImport import_torch(Loader& loader, Linker& linker, const PythonEnvironment& python,
                         const Libtorch& torch) {
  const std::map<std::string, std::string> wheels = nvidia_wheel_libraries(python);
  TorchImport result;
  const auto open = [&](const std::string& path) {
    for (const Missing& missing : loader.open(path)) {
      const auto same = [&](const Missing& other) { return other.name == missing.name; };
      if (std::none_of(result.missing.begin(), result.missing.end(), same)) {
        result.missing.push_back(missing);
      }
    }
  };
  const std::string global_deps = python.torch + "/lib/libtorch_global_deps.so";
  if (os::exists(global_deps)) open(global_deps);
  if (torch.release.version().value_or(Version{}) >= kFirstTorchToPreload) {
    for (const auto& wheel : wheels) {
      const auto matches = [&](const char* prefix) { return starts_with(wheel.first, prefix); };
      if (loader.find(wheel.first) == nullptr &&
          std::any_of(std::begin(kPreloaded), std::end(kPreloaded), matches)) {
        loader.open(wheel.second);
      }
    }
  }
  for (const std::string& module : entries_of(python.torch, "_C.")) {
    if (ends_with(module, ".so")) open(module);
  }
  result.unmet_versions = linker.unmet_versions(loader, 1);
  if (result.missing.empty()) result.unmet_symbols = linker.unmet_vendor_symbols(loader);
  open_cudnn_parts(loader);
  for (const Loaded& library : loader.loaded()) {
    if (is_cuda_library(name_of(library.name))) {
      result.cuda_libraries.push_back(describe_library(library, python, wheels));
    }
  }
  return result;
}

}  // namespace torch_arch_guard::doctor
