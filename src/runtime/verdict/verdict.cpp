#include "runtime/verdict/verdict.hpp"

#include <algorithm>

#include "runtime/arch/releases.hpp"

namespace torch_arch_guard {
namespace {

// Returns what one file's verdict means for its package, assuming that some other file of the
// package runs.
PackageFit package_fit_for_file(const Code& file, const CodeVerdict& judged) {
  if (judged.status == Status::kNative) return PackageFit::kNative;
  if (file.is_variant) return PackageFit::kPartial;
  if (judged.status == Status::kJit) return PackageFit::kJit;
  const bool stale = judged.status == Status::kIncompatible && judged.left_behind;
  return stale ? PackageFit::kStalePart : PackageFit::kPartial;
}

DeviceVerdict judge_device(const Verdict& verdict, const Device& device, Arch gpu) {
  const DriverMode driver = verdict.machine.driver_mode();
  DeviceVerdict result = {&device, gpu};
  if (verdict.torch != nullptr) result.torch = outcome(*verdict.torch, gpu, driver);
  Outcome easiest = {Fit::kNative};
  bool any_runs = false;
  for (const Code& file : verdict.package.files) {
    const CodeVerdict judged = judge_code(file, gpu, driver);
    if (judged.status == Status::kNoDeviceCode) continue;
    any_runs = any_runs || judged.outcome.runs();
    if (!judged.outcome.runs() && is_easier(judged.outcome, easiest)) easiest = judged.outcome;
    const PackageFit package_fit = package_fit_for_file(file, judged);
    if (package_fit <= result.package_fit) continue;
    result.package_fit = package_fit;
    if (package_fit >= PackageFit::kJit) result.module = judged.outcome;
  }
  if (any_runs || easiest.runs()) return result;
  return {&device, gpu, PackageFit::kFails, easiest, result.torch};
}

// Returns whether failure is certain: every GPU that might be visible is known, and the package or
// libtorch fails on each.
bool fails_on_every_possible_gpu(const Verdict& verdict) {
  for (const auto* devices : {&verdict.machine.devices, &verdict.machine.alternatives}) {
    for (const Device& device : *devices) {
      if (!device.capability) return false;
      const DeviceVerdict result = judge_device(verdict, device, *device.capability);
      const bool fails = result.package_fit == PackageFit::kFails && result.module.surely_fails();
      if (!fails && !result.torch.surely_fails()) return false;
    }
  }
  return !verdict.machine.doubtful;
}

bool driver_is_too_old(const Libtorch& torch, std::optional<Version> driver) {
  return driver && torch.cuda && *driver < driver_floor(*torch.cuda);
}

Problem main_problem(const Verdict& verdict) {
  if (verdict.devices.empty()) return Problem::kNone;
  if (verdict.package.cpu_only) return Problem::kCpuOnlyBuild;
  if (verdict.torch != nullptr &&
      driver_is_too_old(*verdict.torch, verdict.machine.driver_cuda())) {
    return Problem::kDriverTooOldForTorch;
  }
  Problem worst = Problem::kNone;
  bool any_runs = false;
  for (const DeviceVerdict& device : verdict.devices) {
    any_runs = any_runs || device.runs();
    // A user who forces JIT compilation expects the delay, and so gets no warning about it.
    const bool jit = verdict.machine.jit != Jit::kForced &&
                     (device.package_fit == PackageFit::kJit || device.torch.fit == Fit::kJit);
    worst = std::max(worst, !device.runs() ? Problem::kSomeGpusUnsupported
                            : device.package_fit == PackageFit::kStalePart ? Problem::kStalePart
                            : jit                                          ? Problem::kJit
                                                                           : Problem::kNone);
  }
  return any_runs ? worst : Problem::kNoGpuSupported;
}

}  // namespace

Package package_of(const Manifest& manifest) {
  Package package = {manifest.name,     std::vector<Code>(1), manifest.images,
                     manifest.min_arch, manifest.cpu_only,    manifest.policy};
  package.files[0] = code_of(manifest);
  return package;
}

Verdict judge(const Package& package, const Libtorch* torch, const Machine& machine) {
  Verdict verdict = {package, torch, machine};
  for (const Device& device : machine.devices) {
    if (!device.capability) continue;
    verdict.devices.push_back(judge_device(verdict, device, *device.capability));
  }
  verdict.problem = main_problem(verdict);
  if (verdict.problem == Problem::kNone) return verdict;
  const bool sure =
      verdict.problem == Problem::kNoGpuSupported && fails_on_every_possible_gpu(verdict);
  verdict.severity = sure ? Severity::kError : Severity::kWarning;
  return verdict;
}

Outcome outcome(const Libtorch& torch, Arch gpu, DriverMode driver) {
  if (!torch.images.empty()) return outcome(torch.images, gpu, driver, torch.cuda);
  if (!driver_is_too_old(torch, driver.cuda)) return {Fit::kNative};
  return {Fit::kDriverTooOld, driver_floor(torch.cuda.value_or(Version{}))};
}

bool group_runs(const Code& code, const Part& group, Arch gpu, const Machine& machine) {
  return outcome(group.images, gpu, machine.driver_mode(), code.toolkit).runs();
}

}  // namespace torch_arch_guard
