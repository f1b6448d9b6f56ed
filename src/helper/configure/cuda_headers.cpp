#include "helper/configure/cuda_headers.hpp"

#include <set>
#include <utility>

#include "common/toolchain/toolkit.hpp"
#include "common/util/directories.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {

Strings toolkit_includes(const std::string& home) {
  if (home.empty()) return {};
  const Strings roots = header_directories(home);
  std::set<std::string> seen = {real_path(roots.front())};
  Strings directories;
  for (const std::string& root : roots) {
    for (const std::string& directory : {root, concat({root, "/", kHeaderSubdirectory})}) {
      if (os::exists(directory) && seen.insert(real_path(directory)).second)
        directories.push_back(directory);
    }
  }
  return directories;
}

Strings wheel_includes(const std::string& root, const Libtorch& torch, const std::string& nvcc) {
  // Compilers search /usr/include last. If the toolkit is installed there, the CUDA runtime headers
  // in a wheel would hide the toolkit's own, so such a wheel is skipped.
  const bool is_system_toolkit = !nvcc.empty() && real_path(home_of(nvcc) + "/bin") == "/usr/bin" &&
                                 os::exists("/usr/include/cusparse.h");
  const std::string site = root.substr(0, root.find_last_of("/\\"));
  const std::string merged = "cu" + decimal(torch.cuda.value_or(Version{}).major);
  Strings directories;
  for (const char* wheel :
       {merged.c_str(), "cublas", "cusparse", "cusolver", "curand", "cufft", "cudnn", "nccl"}) {
    std::string directory = concat({site, "/nvidia/", wheel, "/include"});
    if (is_system_toolkit && os::exists(directory + "/cuda_runtime.h")) continue;
    if (os::exists(directory)) directories.push_back(std::move(directory));
  }
  return directories;
}

}  // namespace torch_arch_guard
