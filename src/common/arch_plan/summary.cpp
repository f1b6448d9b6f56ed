#include "common/arch_plan/summary.hpp"

#include <algorithm>
#include <map>

namespace torch_arch_guard {
namespace {

std::string describe_gpus(const Machine& machine) {
  std::map<std::string, int> counts;
  for (const Device& device : machine.devices) ++counts[describe(device)];
  Strings kinds;
  for (const auto& [kind, count] : counts) {
    kinds.push_back(count == 1 ? kind : concat({decimal(count), " x ", kind}));
  }
  return concat(
      {kinds.empty() ? "none" : join(kinds, "; "), machine.simulated ? " (simulated)" : ""});
}

}  // namespace

std::string summary_line(std::string_view label, std::string_view text) {
  return concat({"  ", padded(label, 8), text});
}

Strings describe_setting(const Machine& machine, const Toolkit& toolkit, const Libtorch* torch) {
  return {
      summary_line("GPUs", describe_gpus(machine)),
      summary_line("driver", machine.driver ? details(*machine.driver) : "none"),
      summary_line("nvcc", concat({toolkit.release.text, " at ", printable(toolkit.nvcc)})),
      summary_line("torch", torch == nullptr ? "not linked"
                                             : concat({printable(torch->release.text), ", has ",
                                                       to_spec(torch->images)})),
  };
}

Strings describe_plan(const Plan& plan) {
  Strings lines = {summary_line("archs", concat({to_spec(plan.images), " (", plan.why, ")"}))};
  for (const std::string& notice : plan.notices) lines.push_back(summary_line("notice", notice));
  return lines;
}

}  // namespace torch_arch_guard
