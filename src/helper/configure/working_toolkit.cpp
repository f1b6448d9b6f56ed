#include "helper/configure/working_toolkit.hpp"

#include "common/arch_plan/check_torch.hpp"
#include "common/arch_plan/choose_toolkit.hpp"
#include "common/arch_plan/install_toolkit.hpp"
#include "common/toolchain/host_compiler.hpp"
#include "helper/configure/compiler_hints.hpp"

namespace torch_arch_guard {

Toolkit working_toolkit(const Caller& caller, const Machine& machine,
                        const std::string& compiler_error, const Libtorch* torch) {
  if (caller.nvcc.empty()) {
    if (torch != nullptr) check_libtorch(caller.archs, machine, *torch);
    if (!compiler_error.empty()) fail({compiler_error});
    fail({"it has CUDA sources, but no nvcc was found.\nFix: ", toolkit_to_install(machine, torch),
          ", or set CUDA_HOME to where it is."});
  }
  Toolkit toolkit = query_toolkit(caller.nvcc);
  try {
    make_plan(caller.archs, machine, toolkit, torch);
    return toolkit;
  } catch (const Error& error) {
    const std::vector<Toolkit> better =
        usable_toolkits(find_toolkits(caller.sites), caller.archs, machine, torch);
    if (better.empty()) throw;
    const std::optional<HostCompiler> host = find_host_compiler(better[0]);
    fail({error.what(), "\nnvcc ", to_string(better[0].version), " is installed and would work. ",
          caller.is_cmake ? "Configure a clean build directory with\n  " : "Build with\n  ",
          toolkit_setting(caller, better[0].nvcc),
          host ? " " + host_setting(caller, host->path) : ""});
  }
}

}  // namespace torch_arch_guard
