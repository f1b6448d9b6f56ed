#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "cli/doctor/checks/checks.hpp"
#include "cli/doctor/environment/triton.hpp"
#include "common/util/directories.hpp"
#include "common/util/shell_commands.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard::doctor {
namespace {

std::string other_ptxas(const Environment& env, Arch gpu, const char* variable) {
  const std::optional<Version> driver = env.machine.driver_cuda();
  const auto serves = [&](Version cuda) {
    return may_build(cuda, gpu) && (!driver || *driver >= driver_floor(cuda));
  };
  const auto set = [&](const std::string& directory) {
    return set_lines(variable, directory + "/ptxas", env.machine.platform);
  };
  if (const std::optional<Toolkit>& toolkit = env.tools.toolkit;
      toolkit && serves(toolkit->version)) {
    return concat({"Give it that of CUDA ", to_string(toolkit->version), ":",
                   set(directory_of(toolkit->nvcc))});
  }
  const std::vector<CudaRelease>& releases = cuda_releases();
  const auto fit = std::find_if(releases.rbegin(), releases.rend(), [&](const CudaRelease& one) {
    return serves(one.cuda) && (!driver || *driver >= one.cuda);
  });
  if (fit == releases.rend()) return "Update the driver and Triton.";
  return concat({"Install CUDA ", to_string(fit->cuda),
                 ", and give it that one:", set(usual_toolkit_directory(fit->cuda) + "/bin")});
}

}  // namespace

void check_triton(const Environment& env, Findings& findings) {
  const BuildTools& tools = env.tools;
  const std::optional<Version> driver = env.machine.driver_cuda();
  for (const Arch gpu : env.machine.capabilities()) {
    const bool has_second = !(gpu < kFirstBlackwell) && tools.triton_blackwell_ptxas;
    const std::optional<Ptxas>& ptxas =
        has_second ? tools.triton_blackwell_ptxas : tools.triton_ptxas;
    if (!ptxas || gpu < kOldestForTriton) continue;  // no ptxas helps such a GPU
    const bool outruns_driver = driver && *driver < driver_floor(ptxas->version);
    if (!outruns_driver && may_build(ptxas->version, gpu)) continue;
    findings.push_back(
        {Id::kTritonPtxas,
         Severity::kWarning,
         concat({"Triton, and so torch.compile, fails: its ptxas ", to_string(ptxas->version),
                 outruns_driver ? " is too new for the driver."
                                : " cannot build for " + to_string(gpu) + "."}),
         {ptxas->path},
         other_ptxas(env, gpu, has_second ? kBlackwellPtxasVariable : kPtxasVariable)});
    return;
  }
}

}  // namespace torch_arch_guard::doctor
