#include "common/arch_plan/choose_toolkit.hpp"

#include <algorithm>
#include <tuple>

#include "runtime/arch/rules.hpp"

namespace torch_arch_guard {

std::vector<Toolkit> usable_toolkits(const std::vector<Toolkit>& installed, const Request& request,
                                     const Machine& machine, const Libtorch* torch) {
  // Each rank holds a penalty for GPUs without native code, the number of notices, whether the CUDA
  // version differs from torch's, and the toolkit's index. Lower ranks are better.
  std::vector<std::tuple<int, std::size_t, bool, std::size_t>> ranks;
  for (std::size_t i = 0; i < installed.size(); ++i) {
    const Toolkit& toolkit = installed[i];
    Plan plan;
    try {
      plan = make_plan(request, machine, toolkit, torch);
    } catch (const Error&) {
      continue;
    }
    int penalty = 0;
    for (const Arch gpu : machine.capabilities()) {
      const Outcome result = outcome(plan.images, gpu, machine.driver_cuda(), toolkit.version);
      penalty += result.fit == Fit::kNative ? 0 : result.runs() ? 1 : 100;
    }
    const bool differs = torch != nullptr && torch->cuda != toolkit.version;
    ranks.emplace_back(penalty, plan.notices.size(), differs, i);
  }
  std::sort(ranks.begin(), ranks.end());
  std::vector<Toolkit> usable;
  usable.reserve(ranks.size());
  for (const auto& rank : ranks) usable.push_back(installed[std::get<3>(rank)]);
  return usable;
}

}  // namespace torch_arch_guard
