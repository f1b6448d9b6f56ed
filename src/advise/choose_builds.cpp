#include <algorithm>
#include <set>
#include <tuple>

#include "advise/steps.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard::doctor::advising {
namespace {

constexpr std::size_t kMostChoices = 3;
// cuDNN 9, which torch uses from 2.4 on, has no code below 5.0.
constexpr Version kFirstTorchWithCudnn9 = {2, 4};
constexpr Arch kOldestForCudnn9 = {50};

Fit worst_fit(const TorchBuild& build, const Targets& targets) {
  Fit worst = Fit::kNative;
  for (const Target& target : targets) {
    if (target.driver && *target.driver < build.oldest_driver) return Fit::kDriverTooOld;
    if (!driver_can_reach(target.gpu, build.oldest_driver)) return Fit::kNoCode;
    worst = std::max(worst, outcome(build.torch, target.gpu, target.driver).fit);
  }
  return worst;
}

bool lacks_cudnn(const TorchBuild& build, const Targets& targets) {
  return build.release() >= kFirstTorchWithCudnn9 && !targets.empty() &&
         gpus_of(targets).front() < kOldestForCudnn9;
}

Choice describe_choice(const Host& host, const TorchBuild& build, const Targets& targets) {
  const auto spell = [&](Shell shell) { return install_command(host, build, shell); };
  Choice choice = {&build,
                   gpus_of(targets),
                   spell(main_shell(host.platform)),
                   command_lines(spell, host.platform),
                   toolkit_for(host.platform, build.torch),
                   {}};
  if (!host.fits_python(build)) {
    choice.notes.push_back(concat({"It is not known for Python ", to_string(host.python->version),
                                   ", so the command makes an environment with ",
                                   to_string(build.newest_python), "."}));
  }
  if (build.torchvision.empty()) choice.notes.emplace_back("No torchvision is known to match it.");
  if (worst_fit(build, targets) == Fit::kJit) {
    choice.notes.emplace_back("It has only PTX for this GPU: first use can take minutes.");
  }
  if (lacks_cudnn(build, targets)) {
    choice.notes.emplace_back(
        "Its cuDNN 9 has no code below 5.0: set torch.backends.cudnn.enabled = False.");
  }
  return choice;
}

}  // namespace

std::vector<Arch> gpus_of(const Targets& targets) {
  std::set<Arch> gpus;
  for (const Target& target : targets) gpus.insert(target.gpu);
  return {gpus.begin(), gpus.end()};
}

std::string listed(const Targets& targets, std::string_view separator) {
  Strings words;
  for (const Arch gpu : gpus_of(targets)) words.push_back(to_string(gpu));
  return join(words, separator);
}

std::string cpu_for(const Host& host, const Targets& targets) {
  const auto integrated = [](const Target& target) { return is_integrated(target.gpu); };
  if (std::any_of(targets.begin(), targets.end(), integrated)) return "aarch64";
  return host.python != nullptr ? host.python->cpu : "x86_64";
}

std::vector<const TorchBuild*> candidates(const Host& host, const Targets& targets, Fit fit,
                                          std::optional<Version> driver) {
  const std::string cpu = cpu_for(host, targets);
  std::vector<const TorchBuild*> found;
  for (const TorchBuild& build : torch_builds()) {
    if (build.platform != host.platform) continue;
    if (host.python != nullptr && host.python->glibc.value_or(build.glibc) < build.glibc) continue;
    if (driver && *driver < build.oldest_driver) continue;
    if (build.cpu == cpu && worst_fit(build, targets) == fit) found.push_back(&build);
  }
  std::stable_partition(found.begin(), found.end(),
                        [&](const TorchBuild* build) { return !lacks_cudnn(*build, targets); });
  return found;
}

std::vector<Choice> choose_builds(const Host& host, const Targets& targets,
                                  std::optional<Version> driver) {
  std::vector<const TorchBuild*> builds = candidates(host, targets, Fit::kNative, driver);
  if (builds.empty()) {
    // Old builds carry PTX too, but their cuDNN and cuBLAS do not survive a new generation.
    builds = candidates(host, targets, Fit::kJit, driver);
    const auto is_old = [](const TorchBuild* build) {
      return build->cuda.major < cuda_releases().back().cuda.major;
    };
    builds.erase(std::remove_if(builds.begin(), builds.end(), is_old), builds.end());
  }
  std::vector<Choice> choices;
  std::set<std::tuple<bool, int, bool>> kinds;
  for (const TorchBuild* build : builds) {
    if (choices.size() == kMostChoices || !host.fits_python(*build)) continue;
    const bool conda = build->publisher == Publisher::kCondaForge;
    if (kinds.emplace(conda, build->cuda.major, lacks_cudnn(*build, targets)).second) {
      choices.push_back(describe_choice(host, *build, targets));
    }
  }
  if (!builds.empty() && !host.fits_python(*builds.front())) {
    const bool best = choices.empty() || lacks_cudnn(*choices[0].build, targets);
    choices.insert(best ? choices.begin() : choices.end(),
                   describe_choice(host, *builds[0], targets));
  }
  return choices;
}

}  // namespace torch_arch_guard::doctor::advising
