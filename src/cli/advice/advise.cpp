#include "cli/advice/advise.hpp"

#include <algorithm>
#include <iterator>

#include "cli/advice/steps.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard {
namespace {

using namespace advising;

// Adds a note to `advice`, unless it has the same note already.
void add_note(Advice& advice, Pieces pieces) {
  const std::string text = concat(pieces);
  Strings& notes = advice.notes;
  if (std::count(notes.begin(), notes.end(), text) == 0) notes.push_back(text);
}

// Adds a GPU to `targets` unless no torch can run on it, and adds notes on the driver or JetPack
// that it needs. If the driver no longer supports the GPU, the last that does is assumed.
void add_target(Target target, Targets& targets, Advice& advice) {
  const std::string gpu = to_string(target.gpu);
  if (target.gpu < kOldestForTorch) {
    add_note(advice,
             {"No torch from 1.0 on runs on ", gpu, ": with that GPU, only the CPU remains."});
    return;
  }
  const Version last = facts_of(target.gpu).last_cuda;
  if (last.major > 0) {
    add_note(advice,
             {"No JetPack for the Jetsons of ", gpu, " goes beyond CUDA ", to_string(last), "."});
    if (last < torch_builds().back().cuda) {
      add_note(advice, {"No torch from 1.0 on was built for that CUDA: only the CPU remains."});
      return;
    }
    if (target.driver) target.driver = std::min(*target.driver, last);
  } else if (target.gpu == kThor) {
    add_note(advice, {"With JetPack 7, which has CUDA 13, Thor uses the builds for Arm servers."});
  } else if (target.gpu == kOrin && !target.driver) {
    add_note(advice, {"From JetPack 7.2 on, Orin uses the builds for Arm servers: add --driver ",
                      to_string(kOrinUnifiedFrom), "."});
  } else if (const std::optional<int> branch = last_driver_branch(target.gpu);
             branch && !target.driver) {
    add_note(advice, {"Driver ", decimal(*branch), " is the last that supports ", gpu, "."});
  }
  if (target.driver && !driver_exists_for(target.gpu, *target.driver)) {
    const int branch = last_driver_branch(target.gpu).value_or(0);
    add_note(advice, {"This driver no longer supports ", gpu, ". Install driver ", decimal(branch),
                      ", the last that does; the advice assumes it."});
    target.driver = cuda_of_driver_branch(branch);
  }
  const std::vector<CudaRelease>& releases = cuda_releases();
  const auto first = std::find_if(releases.begin(), releases.end(), [&](const CudaRelease& one) {
    return may_build(one.cuda, target.gpu);
  });
  if (target.driver && first != releases.begin() && first != releases.end() &&
      *target.driver < first->cuda) {
    add_note(advice, {"This driver does not know ", gpu, " yet. Install ", driver_for(first->cuda),
                      " or newer; the advice assumes it."});
    target.driver = first->cuda;
  }
  targets.push_back(target);
}

// Adds a note that names the torch release closest to the pinned one which fully supports the
// targets.
void name_nearest_release(Host host, const Targets& targets, Advice& advice) {
  const Version pinned = parse_version(host.constraints.torch).value_or(Version{});
  host.constraints.torch.clear();
  const TorchBuild* nearest = nullptr;
  for (const TorchBuild* build : candidates(host, targets, Fit::kNative, {})) {
    if (!libraries_support(host, *build, targets)) continue;
    if (nearest == nullptr || build->release() >= pinned) nearest = build;
  }
  if (nearest == nullptr) return;
  add_note(advice,
           {"The nearest release that supports ", format_gpus(targets, " and "), " is ",
            to_string(nearest->release()), "; torch-arch-guard run builds old code against it."});
}

// Adds a note on why no prebuilt torch can be recommended for `gpu`.
void explain_missing_build(const Host& host, Arch gpu, Advice& advice) {
  const std::vector<const TorchBuild*> builds = candidates(host, {{gpu, {}}}, Fit::kNative, {});
  const std::string& pin = host.constraints.torch;
  if (builds.empty()) {
    add_note(advice,
             {"No prebuilt torch ", pin, pin.empty() ? "" : " ", "is known for ", to_string(gpu),
              " on ", host.platform == Platform::kWindows ? "Windows" : host.cpu,
              host.platform == Platform::kWindows && host.cpu != "x86_64" ? " for Arm." : "."});
    return;
  }
  Version needs = builds.front()->oldest_driver;
  for (const TorchBuild* build : builds) needs = std::min(needs, build->oldest_driver);
  add_note(advice, {"The driver is too old for every prebuilt torch ", pin, pin.empty() ? "" : " ",
                    "that has ", to_string(gpu), ". Update to ", driver_for(needs),
                    " or newer, and ask again."});
}

// If the NVRTC of the best choice rejects a GPU, adds a note on which driver or torch release would
// avoid that.
void explain_nvrtc(const Host& host, const Targets& targets, const Choice& best, Advice& advice) {
  if (best.nvrtc_rejects.empty()) return;
  const std::string& pin = host.constraints.torch;
  add_note(advice,
           {"No prebuilt torch ", pin, pin.empty() ? "" : " ", "that runs here fully supports ",
            format_gpus(targets, " and "), ", because its NVRTC is older than the GPU."});
  Targets with_any_driver = targets;
  for (Target& target : with_any_driver) target.driver.reset();
  std::optional<Version> needs;
  for (const TorchBuild* build : candidates(host, with_any_driver, Fit::kNative, {})) {
    if (!libraries_support(host, *build, targets)) continue;
    needs = std::min(needs.value_or(build->oldest_driver), build->oldest_driver);
  }
  if (needs) {
    add_note(advice, {"For a build that does, update to ", driver_for(*needs),
                      " or newer, and ask again."});
  } else if (!pin.empty()) {
    name_nearest_release(host, targets, advice);
  }
}

// Advises on each GPU separately, for when no single prebuilt torch supports them all.
void advise_separately(const Host& host, const Targets& targets, Advice& advice) {
  const std::vector<Arch> gpus = gpus_of(targets);
  if (gpus.size() > 1) {
    add_note(advice, {"No prebuilt torch supports ", format_gpus(targets, " and "),
                      " at once. Give each its own environment."});
  }
  Targets unsupported;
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
    explain_missing_build(host, *gpu, advice);
    if (!host.constraints.torch.empty()) name_nearest_release(host, alike, advice);
    unsupported.insert(unsupported.end(), alike.begin(), alike.end());
  }
  if (!unsupported.empty()) advice.source = source_build(host, unsupported);
}

Host host_of(const std::vector<Machine>& machines, const PythonEnvironment* python,
             const Constraints& constraints) {
  Host host = {python, machines.empty() ? kThisPlatform : machines[0].platform, constraints.cpu,
               constraints};
  for (const Machine& machine : machines) host.cpu = cpu_of(machine, host.cpu);
  const std::string pythons_cpu = python == nullptr ? "" : python->cpu;
  if (host.cpu.empty()) host.cpu = pythons_cpu.empty() ? constraints.default_cpu : pythons_cpu;
  // A Python for another CPU architecture belongs to another machine, so it is ignored.
  if (!pythons_cpu.empty() && pythons_cpu != host.cpu) host.python = nullptr;
  return host;
}

}  // namespace

std::string cpu_of(const Machine& machine, const std::string& stated) {
  const auto implies_arm = [&](const Device& device) {
    if (facts_of(device.capability.value_or(Arch{})).has(kIntegrated)) return true;
    // The GH200, GB200 and GB300 always come with an Arm Grace CPU, although other GPUs of the same
    // archs do not.
    const std::string name = lowercase(device.name);
    return stated.empty() &&
           (contains(name, "gh200") || contains(name, "gb200") || contains(name, "gb300"));
  };
  const std::vector<Device>& gpus = machine.devices;
  return std::any_of(gpus.begin(), gpus.end(), implies_arm) ? "aarch64" : stated;
}

Advice advise(const std::vector<Machine>& machines, const PythonEnvironment* python,
              const Constraints& constraints) {
  validate_pin(constraints.torch);
  const Host host = host_of(machines, python, constraints);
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
    add_note(advice,
             {"No GPU is visible, so these are just the newest builds. Name yours with --gpu."});
    advice.choices =
        choose_builds(host, {}, machines.empty() ? std::nullopt : machines[0].driver_cuda());
  } else if (!targets.empty()) {
    advice.choices = choose_builds(host, targets);
    if (advice.choices.empty()) {
      advise_separately(host, targets, advice);
    } else {
      explain_nvrtc(host, targets, advice.choices.front(), advice);
    }
  }
  return advice;
}

}  // namespace torch_arch_guard
