// This file implements the per-device checks of the public header
// torch_arch_guard/check_device.hpp, and caches their results.
#include "torch_arch_guard/check_device.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "runtime/hook/this_module.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/verdict/message.hpp"

namespace torch_arch_guard {
namespace {

// DeviceChecks stores the results of all public checks for one CUDA device.
struct DeviceChecks {
  std::string refusal;  // the error message; empty if kernels may be launched
  bool module_runs = true;
  Strings groups;
  // This holds, for each entry of `groups`, whether that source group runs on the device. It is a
  // string so that modules do not contain the code of another container type.
  std::string group_runs;
};

// The cache has one slot per device ordinal. Each slot is written once and never freed, so readers
// need no lock, even after a fork or during exit.
constexpr unsigned kCachedOrdinals = 256;
std::atomic<const DeviceChecks*> cached_checks[kCachedOrdinals + 1];

Machine single_device(int index) {
  Machine machine;
  try {
    machine = probe(Probe::kLaunch);
  } catch (const Error&) {
    // A variable that simulates the GPUs or driver is invalid, which the import has already
    // reported.
    return {};
  }
  if (static_cast<std::size_t>(index) >= machine.devices.size()) return {};
  machine.devices = {machine.devices[index]};
  return machine;
}

DeviceChecks compute_checks(int index) {
  Manifest manifest;
  try {
    manifest = effective_manifest();
  } catch (const Error&) {
    // The manifest is damaged on disk, which the import has already reported.
    return {};
  }
  const bool cpu_only = std::exchange(manifest.cpu_only, false);
  const ModuleCheck check(manifest, single_device(index));
  const Verdict& verdict = check.verdict;
  const DeviceVerdict* judged = verdict.devices.empty() ? nullptr : verdict.devices.data();
  DeviceChecks checks;
  if (verdict.surely_fails() && effective_policy(manifest.policy) != Policy::kOff)
    checks.refusal = message(verdict);
  checks.module_runs = !cpu_only && (judged == nullptr || !judged->module.surely_fails());
  const Code& code = check.package.files[0];
  for (const Part& part : code.parts) {
    if (part.group.empty()) continue;
    checks.groups.push_back(part.group);
    checks.group_runs +=
        static_cast<char>(judged != nullptr && group_runs(code, part, judged->gpu, check.machine));
  }
  return checks;
}

// This function and `throw_arch_error` are not inlined, because every kernel launch would then pay
// for setting up their stack frames.
[[gnu::noinline]] const DeviceChecks* compute_and_cache(unsigned slot) {
  auto fresh = std::make_unique<DeviceChecks>(compute_checks(static_cast<int>(slot)));
  const DeviceChecks* earlier = nullptr;
  return cached_checks[slot].compare_exchange_strong(earlier, fresh.get()) ? fresh.release()
                                                                           : earlier;
}

[[gnu::noinline]] void throw_arch_error(const std::string& reason) { throw ArchError(reason); }

// Returns the cached results for a device. Ordinals that no machine has, including negative ones,
// share the last slot.
const DeviceChecks& checks_for(int index) {
  const unsigned slot = std::min(static_cast<unsigned>(index), kCachedOrdinals);
  const DeviceChecks* known = cached_checks[slot].load(std::memory_order_acquire);
  return *(known != nullptr ? known : compute_and_cache(slot));
}

}  // namespace

void check_device(int index) {
  const DeviceChecks& checks = checks_for(index);
  if (!checks.refusal.empty()) throw_arch_error(checks.refusal);
}

bool runs_on_device(int index) { return checks_for(index).module_runs; }

bool group_runs_on_device(const char* group, int index) {
  const std::string_view wanted = group == nullptr ? "" : group;
  const DeviceChecks& checks = checks_for(index);
  const Strings& known = checks.groups;
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (known[i] == wanted) return checks.group_runs[i] != 0;
  }
  throw ArchError(concat({"There is no source group ", quote(wanted),
                          ". This module has: ", known.empty() ? "none" : join(known, ", "), "."}));
}

}  // namespace torch_arch_guard
