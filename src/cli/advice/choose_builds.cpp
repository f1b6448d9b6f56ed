// This file filters and ranks the published torch builds for a set of GPUs.

#include <algorithm>
#include <set>
#include <tuple>

#include "cli/advice/nvrtc.hpp"
#include "cli/advice/steps.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard::advising {
namespace {

constexpr std::size_t kMostChoices = 3;
constexpr Arch kXavier = {72};

bool cudnn_supports_all(const TorchBuild& build, const Targets& targets) {
  return std::all_of(targets.begin(), targets.end(),
                     [&](const Target& target) { return build.cudnn_supports(target.gpu); });
}

// Returns whether the build's cuDNN and NVRTC support every target, and it has a matching
// torchvision or is for JetPack.
bool is_complete(const Host& host, const TorchBuild& build, const Targets& targets) {
  return libraries_support(host, build, targets) && (!build.torchvision.empty() || build.jetpack);
}

// Returns a sort key for a build; greater is better. A build whose archs were read from its
// binaries needs no special package index, so it ranks above a newer build, unless it is too old
// for NumPy 2.
auto rank_of(const Host& host, const TorchBuild& build, const Targets& targets) {
  const bool is_recent = build.release() >= kFirstTorchForNumpy2;
  return std::tuple(cudnn_supports_all(build, targets),
                    rejected_by_nvrtc(host, build, targets).empty(),
                    is_complete(host, build, targets), host.fits_python(build),
                    host.python != nullptr && !makes_environment(host, build),
                    build.is_conda_package() && host.has_conda_torch(), is_recent,
                    is_recent && build.read_from_binary, build.release(), build.read_from_binary);
}

// Returns whether `chosen` makes `other` pointless to offer as an alternative.
bool dominates(const Host& host, const TorchBuild& chosen, const TorchBuild& other,
               const Targets& targets) {
  if (chosen.release() < other.release()) return false;
  if (is_complete(host, chosen, targets) && !is_complete(host, other, targets)) return true;
  if (host.fits_python(chosen) && !host.fits_python(other)) return true;
  return chosen.cuda.major == other.cuda.major &&
         chosen.is_conda_package() == other.is_conda_package() &&
         (host.fits_python(chosen) || !host.fits_python(other));
}

bool suits_host(const Host& host, const TorchBuild& build) {
  const Version glibc =
      host.python != nullptr ? host.python->glibc.value_or(build.glibc) : build.glibc;
  return build.platform == host.platform && build.cpu == host.cpu && glibc >= build.glibc &&
         meets_pin(build, host.constraints.torch);
}

}  // namespace

Fit worst_fit(const TorchBuild& build, const Targets& targets) {
  // NVIDIA's JetPack wheels need a Jetson's own libraries, so they are never offered when no GPU is
  // known.
  Fit worst = build.jetpack && targets.empty() ? Fit::kNoCode : Fit::kNative;
  for (const Target& target : targets) {
    if (target.driver && *target.driver < build.oldest_driver) return Fit::kDriverTooOld;
    if (!driver_exists_for(target.gpu, build.oldest_driver)) return Fit::kNoCode;
    if (!build.jetpack && facts_of(target.gpu).has(kTegra) && build.cuda.major < 13)
      return Fit::kNoCode;
    // A JetPack wheel must have the CUDA major version of the Jetson's JetPack. Xavier stays on
    // JetPack 5, which has CUDA 11, even if its driver is upgraded to CUDA 12.
    const int major =
        std::min(target.driver.value_or(build.cuda).major, target.gpu == kXavier ? 11 : 99);
    if (build.jetpack && major != build.cuda.major) return Fit::kNoCode;
    worst = std::max(worst, outcome(build.torch, target.gpu, target.driver).fit);
  }
  return worst;
}

std::vector<Arch> rejected_by_nvrtc(const Host& host, const TorchBuild& build,
                                    const Targets& targets) {
  std::vector<Arch> rejected;
  for (const Arch gpu : gpus_of(targets)) {
    if (!nvrtc_accepts(torch_version(host, build), build.cuda, gpu)) rejected.push_back(gpu);
  }
  return rejected;
}

bool libraries_support(const Host& host, const TorchBuild& build, const Targets& targets) {
  return cudnn_supports_all(build, targets) && rejected_by_nvrtc(host, build, targets).empty();
}

std::vector<Arch> gpus_of(const Targets& targets) {
  std::set<Arch> gpus;
  for (const Target& target : targets) gpus.insert(target.gpu);
  return {gpus.begin(), gpus.end()};
}

std::string format_gpus(const Targets& targets, std::string_view separator) {
  Strings names;
  for (const Arch gpu : gpus_of(targets)) names.push_back(to_string(gpu));
  return join(names, separator);
}

std::vector<const TorchBuild*> candidates(const Host& host, const Targets& targets, Fit fit,
                                          std::optional<Version> driver) {
  std::vector<const TorchBuild*> found;
  for (const TorchBuild& build : torch_builds()) {
    if (driver && *driver < build.oldest_driver) continue;
    if (suits_host(host, build) && worst_fit(build, targets) == fit) found.push_back(&build);
  }
  return found;
}

std::vector<Choice> choose_builds(const Host& host, const Targets& targets,
                                  std::optional<Version> driver) {
  std::vector<const TorchBuild*> builds = candidates(host, targets, Fit::kNative, driver);
  if (builds.empty()) {
    // Old builds have PTX too, but their cuDNN and cuBLAS fail on a newer GPU generation, so only
    // builds for the newest CUDA major version are kept.
    builds = candidates(host, targets, Fit::kJit, driver);
    const auto is_old = [](const TorchBuild* build) {
      return build->cuda.major < cuda_releases().back().cuda.major;
    };
    builds.erase(std::remove_if(builds.begin(), builds.end(), is_old), builds.end());
  }
  if (builds.empty()) return {};
  std::vector<const TorchBuild*> chosen = {
      *std::max_element(builds.begin(), builds.end(), [&](const auto* a, const auto* b) {
        return rank_of(host, *a, targets) < rank_of(host, *b, targets);
      })};
  // Alternatives that work with the current Python are added first, and then alternatives that need
  // another Python.
  for (const bool fits : {true, false}) {
    const std::size_t most = fits ? kMostChoices : std::max(chosen.size() + 1, kMostChoices);
    for (const TorchBuild* build : builds) {
      const auto is_better = [&](const auto* one) {
        return dominates(host, *one, *build, targets);
      };
      if (chosen.size() < most && host.fits_python(*build) == fits &&
          std::none_of(chosen.begin(), chosen.end(), is_better)) {
        chosen.push_back(build);
      }
    }
  }
  std::vector<Choice> choices;
  choices.reserve(chosen.size());
  for (const TorchBuild* build : chosen) choices.push_back(describe_choice(host, *build, targets));
  return choices;
}

}  // namespace torch_arch_guard::advising
