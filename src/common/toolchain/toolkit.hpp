#pragma once

#include <string>
#include <vector>

#include "runtime/arch/releases.hpp"

/// The CUDA toolkits on this machine, as they describe themselves.
namespace torch_arch_guard {

struct Toolkit : Nvcc {
  std::string nvcc;  ///< its path
  Release release;
  int newest_gcc = 0;  ///< 0 if unknown
  int newest_clang = 0;
  std::string home = {};  ///< as `home_of` finds it
};

/// Throws Error unless `nvcc` runs and is one.
Toolkit query_toolkit(const std::string& nvcc);
/// The PTX version that this toolkit writes.
Version query_isa(const Toolkit& toolkit);

/// The variables that name an nvcc itself, and so win over CUDA_HOME.
constexpr const char* kCMakesNvcc = "CUDACXX";
constexpr const char* kTorchsNvcc = "PYTORCH_NVCC";

/// Where an nvcc exists, in order of preference: CUDACXX, CUDA_HOME, CUDA_PATH, PATH, conda,
/// NVIDIA's wheels in `site_packages`, where NVIDIA's installer puts toolkits, then ~/cuda-*.
/// TORCH_ARCH_GUARD_TOOLKITS, a list of toolkit directories, replaces the search.
Strings find_nvccs(const Strings& site_packages = {});
/// Those of them that work.
std::vector<Toolkit> find_toolkits(const Strings& site_packages = {});
/// The nvcc that torch's builder runs in place of its toolkit's: the last program in PYTORCH_NVCC,
/// which may start with a launcher. Empty if there is none.
std::string nvcc_named_for_torch();
/// Those of kCMakesNvcc and kTorchsNvcc that are set.
Strings variables_over_cuda_home();
/// The directory of the toolkit that this nvcc belongs to, even if it is a link or a wrapper.
std::string home_of(const std::string& nvcc);
/// False for the directory that `home_of` falls back on, where a wrapper leads nowhere.
bool has_cudas_headers(const std::string& home);
/// Where a toolkit may keep its headers; `include` is first.
Strings header_directories(const std::string& home);
/// Where NVIDIA's installer puts a release.
std::string usual_toolkit_directory(Version cuda);

}  // namespace torch_arch_guard
