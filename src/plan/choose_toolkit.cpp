#include "plan/choose_toolkit.hpp"

#include <algorithm>
#include <tuple>

#include "arch/releases.hpp"
#include "arch/rules.hpp"

namespace torch_arch_guard {
namespace {

std::string install_release(Version cuda, Platform platform) {
  const CudaRelease* release = find_release(cuda);
  const bool names_gcc = release != nullptr && platform == Platform::kLinux;
  return concat(
      {"install CUDA ", to_string(cuda),
       names_gcc ? concat({" with g++ ", decimal(release->newest_gcc), " or older"}) : ""});
}

}  // namespace

std::vector<Toolkit> usable_toolkits(const std::vector<Toolkit>& installed, const Request& request,
                                     const Machine& machine, const Libtorch* torch) {
  // Lower is better: GPUs not served natively, compromises, distance from torch, position.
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

std::string toolkit_to_install(Arch arch, Platform platform) {
  const CudaRelease* newest = newest_toolkit_for(arch);
  const bool retired = newest != nullptr && newest != &cuda_releases().back();
  return retired ? install_release(newest->cuda, platform) : "install " + toolkits_for(arch);
}

std::string toolkit_to_install(const Machine& machine, const Libtorch* torch) {
  if (torch != nullptr && torch->cuda) return install_release(*torch->cuda, machine.platform);
  const std::vector<Arch> gpus = machine.capabilities();
  return gpus.empty() ? "install the CUDA toolkit"
                      : toolkit_to_install(gpus.front(), machine.platform);
}

}  // namespace torch_arch_guard
