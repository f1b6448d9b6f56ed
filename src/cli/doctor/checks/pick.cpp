#include "cli/doctor/checks/pick.hpp"

#include <algorithm>
#include <tuple>

#include "cli/doctor/checks/checks.hpp"
#include "runtime/verdict/message.hpp"

namespace torch_arch_guard::doctor {
namespace {

// The most serious of the doctor's findings, which says why no GPU is of use.
std::string why_not(const Environment& env) {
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

// The verdict of whichever does worst on one of the GPUs that they all list.
const Verdict& worst_on(const std::vector<Verdict>& verdicts, std::size_t gpu) {
  return *std::max_element(verdicts.begin(), verdicts.end(), [&](const auto& a, const auto& b) {
    return a.devices[gpu].standing < b.devices[gpu].standing;
  });
}

std::string what_is_amiss(const Verdict& verdict, const DeviceVerdict& judged) {
  if (judged.standing == Standing::kStalePart) {
    Machine alone = verdict.machine;
    alone.devices = {*judged.device};
    return message(judge(verdict.package, verdict.torch, alone));
  }
  if (judged.standing != Standing::kJit && judged.torch.fit != Fit::kJit) return "";
  return "It is served only by PTX: JIT compilation at first use can take minutes.";
}

}  // namespace

Pick pick_device(const Environment& env) {
  if (env.is_mac) return {std::nullopt, "A Mac has no NVIDIA GPU."};
  const Libtorch* torch = env.cuda_torch();
  if (torch == nullptr || env.health.cuda_init.value_or(env.machine.simulated ? 0 : 1) != 0) {
    return {std::nullopt, why_not(env)};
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
    const Verdict& verdict = worst_on(verdicts, i);
    const DeviceVerdict& judged = verdict.devices[i];
    const std::string amiss = what_is_amiss(verdict, judged);
    const GpuMemory memory = memory_of(env.health, *judged.device).value_or(GpuMemory());
    const auto rank = std::make_tuple(judged.standing != Standing::kStalePart, amiss.empty(),
                                      !memory.is_full(), judged.gpu, memory.free);
    if (!judged.runs() || (pick.device && !(best < rank))) continue;
    best = rank;
    pick = {*judged.device, amiss};
  }
  if (!pick.device) pick.reason = why_not(env);
  return pick;
}

}  // namespace torch_arch_guard::doctor
