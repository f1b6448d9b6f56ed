#include "configure/settings.hpp"

#include "host/commands.hpp"
#include "host/folders.hpp"
#include "host/toolkit.hpp"

namespace torch_arch_guard {

std::string toolkit_setting(const Caller& caller, const std::string& nvcc) {
  const std::string home = folder_of(folder_of(nvcc));
  if (!caller.cuda_toolset.empty()) return "-T " + shell_word("cuda=" + home);
  if (caller.is_cmake) return "-DCMAKE_CUDA_COMPILER=" + shell_word(nvcc);
  return concat({"CUDA_HOME=", shell_word(home),
                 caller.is_given_nvcc() ? concat({" ", kTorchsNvcc, "=", shell_word(nvcc)}) : ""});
}

const char* host_setting(const Caller& caller) {
  return caller.is_cmake ? "-DCMAKE_CUDA_HOST_COMPILER=" : "CC=";
}

std::string host_setting(const Caller& caller, const std::string& gxx) {
  return host_setting(caller) + shell_word(caller.is_cmake ? gxx : gcc_beside(gxx));
}

}  // namespace torch_arch_guard
