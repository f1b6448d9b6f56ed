#include "cli/advice/advise.hpp"

#include <algorithm>
#include <iterator>

#include "cli/advice/steps.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard {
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
  const Version last = facts_of(target.gpu).last_cuda;
  if (last.major > 0) {
    note(advice, {"No JetPack takes the Jetsons of ", gpu, " beyond CUDA ", to_string(last), "."});
    if (last < torch_builds().back().cuda) {
      note(advice, {"No torch from 1.0 on is for that CUDA: only the CPU remains."});
      return;
    }
    if (target.driver) target.driver = std::min(*target.driver, last);
  } else if (target.gpu == kThor) {
    note(advice, {"With JetPack 7, which has CUDA 13, Thor takes the builds for Arm servers."});
  } else if (target.gpu == kOrin && !target.driver) {
    note(advice, {"From JetPack 7.2 on, Orin takes the builds for Arm servers: add --driver ",
                  to_string(kOrinUnifiedFrom), "."});
  } else if (const std::optional<int> branch = last_driver_branch(target.gpu);
             branch && !target.driver) {
    note(advice, {"Driver ", decimal(*branch), " is the last that supports ", gpu, "."});
  }
  if (target.driver && !driver_can_reach(target.gpu, *target.driver)) {
    const int branch = last_driver_branch(target.gpu).value_or(0);
    note(advice, {"This driver no longer supports ", gpu, ". Install driver ", decimal(branch),
                  ", the last that does; the advice assumes it."});
    target.driver = cuda_of_driver_branch(branch);
  }
  const std::vector<CudaRelease>& releases = cuda_releases();
  const auto first = std::find_if(releases.begin(), releases.end(), [&](const CudaRelease& one) {
    return may_build(one.cuda, target.gpu);
  });
  if (target.driver && first != releases.begin() && first != releases.end() &&
      *target.driver < first->cuda) {
    note(advice, {"This driver does not know ", gpu, " yet. Install ", driver_for(first->cuda),
                  " or newer; the advice assumes it."});
    target.driver = first->cuda;
  }
  targets.push_back(target);
}

void name_nearest_release(Host host, const Targets& targets, Advice& advice) {
  const Version pinned = parse_version(host.demands.torch).value_or(Version{});
  host.demands.torch.clear();
  const TorchBuild* nearest = nullptr;
  for (const TorchBuild* build : candidates(host, targets, Fit::kNative, {})) {
    if (!libraries_support(host, *build, targets)) continue;
    if (nearest == nullptr || build->release() >= pinned) nearest = build;
  }
  if (nearest == nullptr) return;
  note(advice,
       {"The nearest release that serves ", listed(targets, " and "), " is ",
        to_string(nearest->release()), "; torch-arch-guard run builds old code against it."});
}

void explain_gap(const Host& host, Arch gpu, Advice& advice) {
  const std::vector<const TorchBuild*> builds = candidates(host, {{gpu, {}}}, Fit::kNative, {});
  const std::string& pin = host.demands.torch;
  if (builds.empty()) {
    note(advice,
         {"No prebuilt torch ", pin, pin.empty() ? "" : " ", "is known for ", to_string(gpu),
          " on ", host.platform == Platform::kWindows ? "Windows" : host.cpu,
          host.platform == Platform::kWindows && host.cpu != "x86_64" ? " for Arm." : "."});
    return;
  }
  Version needs = builds.front()->oldest_driver;
  for (const TorchBuild* build : builds) needs = std::min(needs, build->oldest_driver);
  note(advice,
       {"The driver is too old for every prebuilt torch ", pin, pin.empty() ? "" : " ", "that has ",
        to_string(gpu), ". Update to ", driver_for(needs), " or newer, and ask again."});
}

// If even the best choice has an NVRTC that rejects a GPU, this says what would lead to a better
// one.
void explain_nvrtc(const Host& host, const Targets& targets, const Choice& best, Advice& advice) {
  if (best.nvrtc_rejects.empty()) return;
  const std::string& pin = host.demands.torch;
  note(advice, {"No prebuilt torch ", pin, pin.empty() ? "" : " ", "that runs here fully supports ",
                listed(targets, " and "), ", because its NVRTC is older than the GPU."});
  Targets with_any_driver = targets;
  for (Target& target : with_any_driver) target.driver.reset();
  std::optional<Version> needs;
  for (const TorchBuild* build : candidates(host, with_any_driver, Fit::kNative, {})) {
    if (!libraries_support(host, *build, targets)) continue;
    needs = std::min(needs.value_or(build->oldest_driver), build->oldest_driver);
  }
  if (needs) {
    note(advice,
         {"For a build that does, update to ", driver_for(*needs), " or newer, and ask again."});
  } else if (!pin.empty()) {
    name_nearest_release(host, targets, advice);
  }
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
      explain_nvrtc(host, alike, choices.front(), advice);
      continue;
    }
    explain_gap(host, *gpu, advice);
    if (!host.demands.torch.empty()) name_nearest_release(host, alike, advice);
    unserved.insert(unserved.end(), alike.begin(), alike.end());
  }
  if (!unserved.empty()) advice.source = source_build(host, unserved);
}

Host host_of(const std::vector<Machine>& machines, const PythonEnvironment* python,
             const Demands& demands) {
  Host host = {python, machines.empty() ? kThisPlatform : machines[0].platform, demands.cpu,
               demands};
  for (const Machine& machine : machines) host.cpu = cpu_of(machine, host.cpu);
  const std::string own = python == nullptr ? "" : python->cpu;
  if (host.cpu.empty()) host.cpu = own.empty() ? demands.usual_cpu : own;
  if (!own.empty() && own != host.cpu) host.python = nullptr;  // it is another machine's
  return host;
}

}  // namespace

std::string cpu_of(const Machine& machine, const std::string& stated) {
  const auto implies_arm = [&](const Device& device) {
    if (facts_of(device.capability.value_or(Arch{})).has(kIntegrated)) return true;
    // These come with a Grace CPU, though their archs are also sold without.
    const std::string name = lowercase(device.name);
    return stated.empty() &&
           (contains(name, "gh200") || contains(name, "gb200") || contains(name, "gb300"));
  };
  const std::vector<Device>& gpus = machine.devices;
  return std::any_of(gpus.begin(), gpus.end(), implies_arm) ? "aarch64" : stated;
}

Advice advise(const std::vector<Machine>& machines, const PythonEnvironment* python,
              const Demands& demands) {
  check_pin(demands.torch);
  const Host host = host_of(machines, python, demands);
  Advice advice;
  advice.cpu = host.cpu;
  advice.uses_python = host.python != nullptr;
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
    if (advice.choices.empty()) {
      advise_apart(host, targets, advice);
    } else {
      explain_nvrtc(host, targets, advice.choices.front(), advice);
    }
  }
  return advice;
}

}  // namespace torch_arch_guard
