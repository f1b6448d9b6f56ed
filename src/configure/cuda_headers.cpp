#include "configure/cuda_headers.hpp"

#include <set>
#include <utility>

#include "host/folders.hpp"
#include "host/toolkit.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {

Strings toolkit_includes(const std::string& home) {
  if (home.empty()) return {};
  const Strings roots = header_folders(home);
  std::set<std::string> seen = {real_path(roots.front())};
  Strings folders;
  for (const std::string& root : roots) {
    for (const std::string& folder : {root, concat({root, "/", kHeaderSubfolder})}) {
      if (os::exists(folder) && seen.insert(real_path(folder)).second) folders.push_back(folder);
    }
  }
  return folders;
}

Strings wheel_includes(const std::string& root, const Libtorch& torch, const std::string& nvcc) {
  // Compilers search /usr/include last, so there a wheel's runtime headers would hide nvcc's own.
  const bool is_systems = !nvcc.empty() && real_path(home_of(nvcc) + "/bin") == "/usr/bin" &&
                          os::exists("/usr/include/cusparse.h");
  const std::string site = root.substr(0, root.find_last_of("/\\"));
  const std::string merged = "cu" + decimal(torch.cuda.value_or(Version{}).major);
  Strings folders;
  for (const char* wheel :
       {merged.c_str(), "cublas", "cusparse", "cusolver", "curand", "cufft", "cudnn", "nccl"}) {
    std::string folder = concat({site, "/nvidia/", wheel, "/include"});
    if (is_systems && os::exists(folder + "/cuda_runtime.h")) continue;
    if (os::exists(folder)) folders.push_back(std::move(folder));
  }
  return folders;
}

}  // namespace torch_arch_guard
