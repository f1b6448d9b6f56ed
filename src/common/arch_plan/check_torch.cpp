#include "common/arch_plan/check_torch.hpp"

#include <algorithm>

#include "common/arch_plan/install_toolkit.hpp"
#include "common/arch_plan/requested_archs.hpp"
#include "common/arch_plan/review_gpus.hpp"
#include "common/arch_plan/spec.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/arch/rules.hpp"
#include "runtime/verdict/message.hpp"
#include "runtime/verdict/remedy_text.hpp"

namespace torch_arch_guard {
namespace {

const char* how_to_build_for_other_machine(const Machine& machine) {
  return machine.from_files ? "To build for another machine, name its machine file instead."
                            : "To build for another machine, set TORCH_ARCH_GUARD_GPUS=none.";
}

// Returns whether the user asked for archs that support none of this machine's GPUs.
bool builds_for_other_machine(const Request& request, const Machine& machine) {
  const RequestedArchs* requested = winning_arch_list(request);
  if (requested == nullptr || requested->rule == Rule::kProject) return false;
  const Spec spec = parse_spec(requested->spec, requested->origin);
  const std::vector<Arch> gpus = machine.capabilities();
  return spec.keywords.empty() && std::none_of(gpus.begin(), gpus.end(), [&](Arch gpu) {
           return has_code_for(spec.images, gpu);
         });
}

}  // namespace

Strings check_libtorch(const Request& request, const Machine& machine, const Libtorch& torch) {
  if (torch.cpu_only()) {
    fail({"torch ", torch.release.text, " is a CPU-only build, but the target has CUDA sources.\n",
          "Fix: install a CUDA build of torch. This names one:\n  ", advise_command(machine)});
  }
  if (torch.images.empty()) return {"libtorch's archs could not be read, so they are not checked"};
  const std::vector<Arch> gpus = machine.capabilities();
  Strings notices;
  Strings lacking;
  for (const Arch gpu : gpus) {
    const Outcome result = outcome(torch, gpu, machine.driver_cuda());
    if (result.fit == Fit::kNoCode) lacking.push_back(to_string(gpu));
    if (result.runs()) continue;
    notices.push_back(
        concat({"libtorch will not run on ", to_string(gpu), ": ", explain(result, gpu)}));
  }
  if (gpus.empty() || lacking.size() < gpus.size() || builds_for_other_machine(request, machine)) {
    return notices;
  }
  const Verdict verdict = judge(torch, machine);
  fail({describe(torch), ", and so no code for the GPUs here (", join(lacking, " "),
        "). No build of an extension can help.\nFix: ", fix_text(choose_remedy(verdict), verdict),
        "\n", how_to_build_for_other_machine(machine)});
}

CudaMatch compare_cuda_versions(Version nvcc, Version torch) {
  if (same_runtime(nvcc, torch)) return CudaMatch::kSameRuntime;
  return nvcc.major == torch.major ? CudaMatch::kOtherRuntime : CudaMatch::kOtherMajor;
}

Strings check_same_cuda(const Machine& machine, const Toolkit& toolkit, const Libtorch& torch) {
  if (!torch.cuda) return {};
  const CudaMatch match = compare_cuda_versions(toolkit.version, *torch.cuda);
  if (match == CudaMatch::kSameRuntime) return {};
  if (match == CudaMatch::kOtherRuntime) {
    return {
        concat({"nvcc ", to_string(toolkit.version), " links another CUDA runtime than torch's ",
                to_string(*torch.cuda), ", so the module may fail"})};
  }
  fail({"nvcc ", to_string(toolkit.version), " cannot build for torch ", torch.release.text,
        ", which uses CUDA ", to_string(*torch.cuda),
        ": the major versions differ.\nFix: ", toolkit_to_install(machine, &torch),
        ", or install a torch for CUDA ", decimal(toolkit.version.major), "."});
}

}  // namespace torch_arch_guard
