// This check reports a Triton whose ptxas is too old for a GPU or too new for the driver.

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

// Returns the fix that sets `variable` to a ptxas that suits both the GPU and the driver.
std::string select_other_ptxas(const Environment& env, Arch gpu, const char* variable) {
  const std::optional<Version> driver = env.machine.driver_cuda();
  const auto is_suitable = [&](Version cuda) {
    return may_build(cuda, gpu) && (!driver || *driver >= driver_floor(cuda));
  };
  const auto set = [&](const std::string& directory) {
    return set_lines(variable, directory + "/ptxas", env.machine.platform);
  };
  if (const std::optional<Toolkit>& toolkit = env.tools.toolkit;
      toolkit && is_suitable(toolkit->version)) {
    return concat({"Point Triton at the ptxas of CUDA ", to_string(toolkit->version), ":",
                   set(directory_of(toolkit->nvcc))});
  }
  const std::vector<CudaRelease>& releases = cuda_releases();
  const auto fit =
      std::find_if(releases.rbegin(), releases.rend(), [&](const CudaRelease& release) {
        return is_suitable(release.cuda) && (!driver || *driver >= release.cuda);
      });
  if (fit == releases.rend()) return "Update the driver and Triton.";
  return concat({"Install CUDA ", to_string(fit->cuda), ", and point Triton at its ptxas:",
                 set(usual_toolkit_directory(fit->cuda) + "/bin")});
}

}  // namespace

void check_triton(const Environment& env, Findings& findings) {
  const BuildTools& tools = env.tools;
  const std::optional<Version> driver = env.machine.driver_cuda();
  for (const Arch gpu : env.machine.capabilities()) {
    const bool uses_blackwell_ptxas = !(gpu < kFirstBlackwell) && tools.triton_blackwell_ptxas;
    const std::optional<Ptxas>& ptxas =
        uses_blackwell_ptxas ? tools.triton_blackwell_ptxas : tools.triton_ptxas;
    // A GPU that is too old for Triton is skipped, because no other ptxas would help.
    if (!ptxas || gpu < kOldestForTriton) continue;
    const bool is_too_new = driver && *driver < driver_floor(ptxas->version);
    if (!is_too_new && may_build(ptxas->version, gpu)) continue;
    findings.push_back(
        {Id::kTritonPtxas,
         Severity::kWarning,
         concat({"Triton, and so torch.compile, fails: its ptxas ", to_string(ptxas->version),
                 is_too_new ? " is too new for the driver."
                            : " cannot build for " + to_string(gpu) + "."}),
         {ptxas->path},
         select_other_ptxas(env, gpu,
                            uses_blackwell_ptxas ? kBlackwellPtxasVariable : kPtxasVariable)});
    return;
  }
}

}  // namespace torch_arch_guard::doctor
