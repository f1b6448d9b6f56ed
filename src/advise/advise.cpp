#include "advise/advise.hpp"

#include <algorithm>

#include "advise/steps.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard::doctor {
namespace {

using namespace advising;

void note(Advice& advice, Pieces pieces) {
  const std::string text = concat(pieces);
  Strings& notes = advice.notes;
  if (std::count(notes.begin(), notes.end(), text) == 0) notes.push_back(text);
}

void add_target(Target target, Targets& targets, Advice& advice) {
  const std::string gpu = to_string(target.gpu);
  if (target.gpu < kOldestForTorch) {
    note(advice, {"No torch from 1.0 on runs on ", gpu, ": with that GPU, only the CPU remains."});
    return;
  }
  if (target.driver && !driver_can_reach(target.gpu, *target.driver)) {
    const int branch = last_driver_branch(target.gpu).value_or(0);
    note(advice, {"This driver no longer supports ", gpu, ". Install driver ", decimal(branch),
                  ", the last that does; the advice assumes it."});
    target.driver = cuda_of_driver_branch(branch);
  }
  targets.push_back(target);
}

void explain_gap(const Host& host, Arch gpu, Advice& advice) {
  const std::vector<const TorchBuild*> builds = candidates(host, {{gpu, {}}}, Fit::kNative, {});
  if (builds.empty()) {
    note(advice, {"No prebuilt torch is known for ", to_string(gpu), " on ",
                  host.platform == Platform::kWindows ? "Windows" : cpu_for(host, {{gpu, {}}}), ".",
                  is_integrated(gpu) ? " NVIDIA publishes Jetson wheels for each JetPack." : ""});
    return;
  }
  Version needs = builds.front()->oldest_driver;
  for (const TorchBuild* build : builds) needs = std::min(needs, build->oldest_driver);
  note(advice, {"The driver is too old for every prebuilt torch that has ", to_string(gpu),
                ". Update to ", driver_for(needs), " or newer, and ask again."});
}

void advise_apart(const Host& host, const Targets& targets, Advice& advice) {
  const std::vector<Arch> gpus = gpus_of(targets);
  if (gpus.size() > 1) {
    note(advice, {"No prebuilt torch serves ", listed(targets, " and "),
                  " at once. Give each its own environment."});
  }
  Targets unserved;
  for (auto gpu = gpus.rbegin(); gpu != gpus.rend(); ++gpu) {
    Targets alike;
    std::copy_if(targets.begin(), targets.end(), std::back_inserter(alike),
                 [&](const Target& target) { return target.gpu == *gpu; });
    const std::vector<Choice> choices = choose_builds(host, alike);
    if (!choices.empty()) {
      advice.choices.push_back(choices.front());
      continue;
    }
    explain_gap(host, *gpu, advice);
    unserved.insert(unserved.end(), alike.begin(), alike.end());
  }
  if (!unserved.empty()) advice.source = source_build(host.platform, unserved);
}

}  // namespace

Advice advise(const std::vector<Machine>& machines, const PythonEnvironment* python) {
  const Host host = {python, machines.empty() ? kThisPlatform : machines[0].platform};
  Advice advice;
  bool any_gpu = false;
  Targets targets;
  for (const Machine& machine : machines) {
    for (const Arch gpu : machine.capabilities()) {
      any_gpu = true;
      add_target({gpu, machine.driver_cuda()}, targets, advice);
    }
  }
  if (!any_gpu) {
    note(advice,
         {"No GPU is visible, so these are just the newest builds. Name yours with --gpu."});
    advice.choices =
        choose_builds(host, {}, machines.empty() ? std::nullopt : machines[0].driver_cuda());
  } else if (!targets.empty()) {
    advice.choices = choose_builds(host, targets);
    if (advice.choices.empty()) advise_apart(host, targets, advice);
  }
  return advice;
}

}  // namespace torch_arch_guard::doctor
