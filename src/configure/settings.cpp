#include "configure/settings.hpp"

#include "host/commands.hpp"
#include "host/folders.hpp"

namespace torch_arch_guard {

std::string toolkit_setting(const Caller& caller, const std::string& nvcc) {
  const std::string home = folder_of(folder_of(nvcc));
  if (!caller.cuda_toolset.empty()) return "-T " + shell_word("cuda=" + home);
  return caller.is_cmake ? "-DCMAKE_CUDA_COMPILER=" + shell_word(nvcc)
                         : "CUDA_HOME=" + shell_word(home);
}

const char* host_setting(const Caller& caller) {
  return caller.is_cmake ? "-DCMAKE_CUDA_HOST_COMPILER=" : "CC=";
}

}  // namespace torch_arch_guard
