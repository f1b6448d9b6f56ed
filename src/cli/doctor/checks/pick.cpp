#include "cli/doctor/checks/pick.hpp"

#include <algorithm>
#include <tuple>

#include "cli/doctor/checks/checks.hpp"
#include "runtime/verdict/message.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Returns the reason why no GPU can be used, which is the most serious of doctor's findings.
std::string why_no_gpu_is_usable(const Environment& env) {
  const Findings findings = diagnose(env);
  for (const Finding& finding : findings) {
    const bool matters = finding.severity != Severity::kOk || finding.id == Id::kTorchRocm ||
                         finding.id == Id::kTorchCpuOnly;
    if (matters)
      return concat({finding.message, finding.fix.empty() ? "" : "\nFix: ", finding.fix});
  }
  return env.machine.devices.empty() ? "No GPU is visible."
                                     : "No GPU suits torch and every module.";
}

// Returns the verdict of the module or torch that does worst on the GPU at position `gpu`. All of
// the verdicts list the same GPUs in the same order.
const Verdict& worst_verdict_on(const std::vector<Verdict>& verdicts, std::size_t gpu) {
  return *std::max_element(verdicts.begin(), verdicts.end(), [&](const auto& a, const auto& b) {
    return a.devices[gpu].package_fit < b.devices[gpu].package_fit;
  });
}

// Returns the warning for a GPU that works but has a drawback, or an empty string if it has none.
std::string describe_drawback(const Verdict& verdict, const DeviceVerdict& judged) {
  if (judged.package_fit == PackageFit::kStalePart) {
    Machine alone = verdict.machine;
    alone.devices = {*judged.device};
    return message(judge(verdict.package, verdict.torch, alone));
  }
  if (judged.package_fit != PackageFit::kJit && judged.torch.fit != Fit::kJit) return "";
  return "It is supported only through PTX: JIT compilation at first use can take minutes.";
}

}  // namespace

Pick pick_device(const Environment& env) {
  if (env.is_mac) return {std::nullopt, "A Mac has no NVIDIA GPU."};
  const Libtorch* torch = env.cuda_torch();
  if (torch == nullptr || env.health.cuda_init.value_or(env.machine.simulated ? 0 : 1) != 0) {
    return {std::nullopt, why_no_gpu_is_usable(env)};
  }
  std::vector<Verdict> verdicts = {judge(*torch, env.machine)};
  for (const Extension& module : env.extensions) {
    verdicts.push_back(judge(module.code, torch, env.machine));
    if (verdicts.back().problem == Problem::kCpuOnlyBuild) {
      return {std::nullopt, message(verdicts.back())};
    }
  }
  Pick pick;
  std::tuple<bool, bool, bool, Arch, std::uint64_t> best;
  for (std::size_t i = 0; i < verdicts[0].devices.size(); ++i) {
    const Verdict& verdict = worst_verdict_on(verdicts, i);
    const DeviceVerdict& judged = verdict.devices[i];
    const std::string drawback = describe_drawback(verdict, judged);
    const GpuMemory memory = memory_of(env.health, *judged.device).value_or(GpuMemory());
    const auto rank = std::make_tuple(judged.package_fit != PackageFit::kStalePart,
                                      drawback.empty(), !memory.is_full(), judged.gpu, memory.free);
    if (!judged.runs() || (pick.device && !(best < rank))) continue;
    best = rank;
    pick = {*judged.device, drawback};
  }
  if (!pick.device) pick.reason = why_no_gpu_is_usable(env);
  return pick;
}

}  // namespace torch_arch_guard::doctor
