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

struct LaunchAnswers {
  std::string refusal;  // empty if launches may go ahead
  bool module_runs = true;
  Strings groups;
  std::string group_runs;  // a flag for each of them, without the code of another container
};

// Written once and never freed, so that readers need no lock, even after a fork or at exit.
constexpr unsigned kCachedOrdinals = 256;
std::atomic<const LaunchAnswers*> launch_answers[kCachedOrdinals + 1];

Machine single_device(int index) {
  Machine machine;
  try {
    machine = probe(Probe::kLaunch);
  } catch (const Error&) {
    return {};  // a bad what-if variable, which the import has reported
  }
  if (static_cast<std::size_t>(index) >= machine.devices.size()) return {};
  machine.devices = {machine.devices[index]};
  return machine;
}

LaunchAnswers ask_about(int index) {
  Manifest manifest;
  try {
    manifest = own_manifest();
  } catch (const Error&) {
    return {};  // damaged on disk, which the import has reported
  }
  const bool cpu_only = std::exchange(manifest.cpu_only, false);
  const Situation situation(manifest, single_device(index));
  const Verdict& verdict = situation.verdict;
  const DeviceVerdict* judged = verdict.devices.empty() ? nullptr : verdict.devices.data();
  LaunchAnswers answers;
  if (verdict.surely_fails() && effective_policy(manifest.policy) != Policy::kOff)
    answers.refusal = message(verdict);
  answers.module_runs = !cpu_only && (judged == nullptr || !judged->module.surely_fails());
  const Code& code = situation.package.files[0];
  for (const Part& part : code.parts) {
    if (part.group.empty()) continue;
    answers.groups.push_back(part.group);
    answers.group_runs += static_cast<char>(judged != nullptr &&
                                            group_runs(code, part, judged->gpu, situation.machine));
  }
  return answers;
}

// This and `refuse` stay out of line, or every launch would pay for their stack frames.
[[gnu::noinline]] const LaunchAnswers* remember(unsigned slot) {
  auto fresh = std::make_unique<LaunchAnswers>(ask_about(static_cast<int>(slot)));
  const LaunchAnswers* earlier = nullptr;
  return launch_answers[slot].compare_exchange_strong(earlier, fresh.get()) ? fresh.release()
                                                                            : earlier;
}

[[gnu::noinline]] void refuse(const std::string& reason) { throw ArchError(reason); }

// Ordinals that no machine has, negative ones included, share the last slot.
const LaunchAnswers& answers_for(int index) {
  const unsigned slot = std::min(static_cast<unsigned>(index), kCachedOrdinals);
  const LaunchAnswers* known = launch_answers[slot].load(std::memory_order_acquire);
  return *(known != nullptr ? known : remember(slot));
}

}  // namespace

void check_device(int index) {
  const LaunchAnswers& answers = answers_for(index);
  if (!answers.refusal.empty()) refuse(answers.refusal);
}

bool runs_on_device(int index) { return answers_for(index).module_runs; }

bool group_runs_on_device(const char* group, int index) {
  const std::string_view wanted = group == nullptr ? "" : group;
  const LaunchAnswers& answers = answers_for(index);
  const Strings& known = answers.groups;
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (known[i] == wanted) return answers.group_runs[i] != 0;
  }
  throw ArchError(concat({"There is no source group ", quote(wanted),
                          ". This module has: ", known.empty() ? "none" : join(known, ", "), "."}));
}

}  // namespace torch_arch_guard
