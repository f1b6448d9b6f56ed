#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advise/advise.hpp"
#include "host/commands.hpp"
#include "runtime/arch/facts.hpp"
#include "runtime/verdict/advice.hpp"

/// The steps of `advise`, for this folder only.
namespace torch_arch_guard::doctor::advising {

struct Target {
  Arch gpu;
  std::optional<Version> driver;
};
using Targets = std::vector<Target>;

/// Where torch is to be installed.
struct Host {
  const PythonEnvironment* python;  ///< null if there is none
  Platform platform;

  bool fits_python(const TorchBuild& build) const {
    return python == nullptr ||
           (python->version >= build.oldest_python && build.newest_python >= python->version);
  }
};

inline bool is_integrated(Arch gpu) { return facts_of(gpu).has(kIntegrated); }

// choose_builds.cpp
/// Sorted and distinct.
std::vector<Arch> gpus_of(const Targets& targets);
std::string listed(const Targets& targets, std::string_view separator);
std::string cpu_for(const Host& host, const Targets& targets);
/// The builds for any Python whose worst fit among the targets is `fit`, best first.
std::vector<const TorchBuild*> candidates(const Host& host, const Targets& targets, Fit fit,
                                          std::optional<Version> driver);
/// The newest build per installer and CUDA major; then one for another Python, if it is newer.
std::vector<Choice> choose_builds(const Host& host, const Targets& targets,
                                  std::optional<Version> driver = std::nullopt);

// install_command.cpp
std::string install_command(const Host& host, const TorchBuild& build, Shell shell);
/// What building with this torch takes.
std::string toolkit_for(Platform platform, const Libtorch& torch);

// source_build.cpp
/// The newest torch that was released for a CUDA which builds these archs and runs here.
std::optional<SourceBuild> source_build(Platform platform, const Targets& targets);

}  // namespace torch_arch_guard::doctor::advising
