#include "helper/configure/compiler_hints.hpp"

#include "common/toolchain/host_compiler.hpp"
#include "common/util/shell_commands.hpp"

namespace torch_arch_guard {

std::string toolkit_setting(const Caller& caller, const std::string& nvcc) {
  const std::string home = home_of(nvcc);
  if (!caller.cuda_toolset.empty()) return "-T " + shell_quote("cuda=" + home);
  if (caller.is_cmake) return "-DCMAKE_CUDA_COMPILER=" + shell_quote(nvcc);
  return concat({"CUDA_HOME=", shell_quote(home),
                 caller.uses_pytorch_nvcc()
                     ? concat({" ", kTorchNvccVariable, "=", shell_quote(nvcc)})
                     : ""});
}

std::string host_setting(const Caller& caller, const std::string& gxx) {
  if (caller.is_cmake) return "-DCMAKE_CUDA_HOST_COMPILER=" + shell_quote(gxx);
  return concat({"CXX=", shell_quote(gxx), " CC=", shell_quote(gcc_beside(gxx))});
}

}  // namespace torch_arch_guard
