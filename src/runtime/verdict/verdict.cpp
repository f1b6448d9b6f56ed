#include "runtime/verdict/verdict.hpp"

#include <algorithm>
#include <utility>

#include "runtime/arch/releases.hpp"
#include "runtime/verdict/advice.hpp"

namespace torch_arch_guard {
namespace {

Outcome own_outcome(const Verdict& verdict, const Images& images, Arch gpu) {
  return outcome(images, gpu, verdict.machine.driver_cuda(), verdict.manifest.nvcc.version());
}

DeviceVerdict judge_device(const Verdict& verdict, const Device& device, Arch gpu) {
  DeviceVerdict result = {device};
  for (const Images& part : verdict.manifest.required()) {
    const Outcome fit = own_outcome(verdict, part, gpu);
    if (fit.fit > result.module.fit) result.module = fit;
  }
  if (verdict.torch && !verdict.torch->images.empty()) {
    result.torch = outcome(*verdict.torch, gpu, verdict.machine.driver_cuda());
  }
  return result;
}

// Whether every GPU that might be visible is known, and fails.
bool every_reading_fails(const Verdict& verdict) {
  const auto fails = [&](const Device& device) {
    if (!device.capability) return false;
    const DeviceVerdict result = judge_device(verdict, device, *device.capability);
    return result.module.surely_fails() || result.torch.surely_fails();
  };
  const Machine& machine = verdict.machine;
  return !machine.doubtful && std::all_of(machine.devices.begin(), machine.devices.end(), fails) &&
         std::all_of(machine.alternatives.begin(), machine.alternatives.end(), fails);
}

Finding main_finding(const Verdict& verdict) {
  if (verdict.devices.empty()) return Finding::kNothing;
  if (verdict.manifest.cpu_only) return Finding::kCpuOnlyBuild;
  const std::optional<Version> driver = verdict.machine.driver_cuda();
  if (driver && verdict.torch && verdict.torch->cuda &&
      *driver < driver_floor(*verdict.torch->cuda)) {
    return Finding::kDriverTooOldForTorch;
  }
  std::size_t served = 0;
  bool jit = false;
  for (const DeviceVerdict& device : verdict.devices) {
    served += device.runs() ? 1 : 0;
    jit = jit || device.module.fit == Fit::kJit || device.torch.fit == Fit::kJit;
  }
  if (served == 0) return Finding::kNoGpuServed;
  if (served < verdict.devices.size()) return Finding::kSomeGpusUnserved;
  return jit ? Finding::kJit : Finding::kNothing;
}

}  // namespace

const char* to_string(Severity severity) {
  static constexpr const char* kNames[] = {"ok", "warning", "error"};
  return kNames[static_cast<std::size_t>(severity)];
}

Verdict judge(Manifest manifest, std::optional<Libtorch> torch, Machine machine) {
  Verdict verdict = {std::move(manifest), std::move(torch), std::move(machine), {}};
  for (const Device& device : verdict.machine.devices) {
    if (!device.capability) continue;
    verdict.devices.push_back(judge_device(verdict, device, *device.capability));
  }
  verdict.finding = main_finding(verdict);
  if (verdict.finding == Finding::kNoGpuServed && every_reading_fails(verdict)) {
    verdict.severity = Severity::kError;
  } else if (verdict.finding != Finding::kNothing) {
    verdict.severity = Severity::kWarning;
  }
  return verdict;
}

bool group_runs(const Verdict& verdict, const Group& group, Arch gpu) {
  return own_outcome(verdict, group.images, gpu).runs();
}

}  // namespace torch_arch_guard
