#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/advice/advise.hpp"
#include "common/util/shell_commands.hpp"
#include "runtime/arch/facts.hpp"
#include "runtime/verdict/remedy.hpp"

/// The steps of `advise`, for this directory only.
namespace torch_arch_guard::advising {

struct Target {
  Arch gpu;
  std::optional<Version> driver;
};
using Targets = std::vector<Target>;

/// Where torch is to be installed.
struct Host {
  const PythonEnvironment* python;  ///< null if there is none
  Platform platform;
  std::string cpu;
  Demands demands;

  bool has_condas_torch() const { return python != nullptr && python->has_condas_torch(); }
  bool fits_python(const TorchBuild& build) const {
    return python == nullptr ||
           (python->version >= build.oldest_python && build.newest_python >= python->version);
  }
};

// pinned_torch.cpp
/// Throws Error unless it is a release that the tables know.
void check_pin(const std::string& pin);
/// Whether the build, or an earlier patch of it, is what the pin asks for. An empty pin takes any.
bool meets_pin(const TorchBuild& build, const std::string& pin);

// describe_choice.cpp
Choice describe_choice(const Host& host, const TorchBuild& build, const Targets& targets);

// choose_builds.cpp
Fit worst_fit(const TorchBuild& build, const Targets& targets);
/// The GPUs that the build's NVRTC cannot compile for, sorted and distinct.
std::vector<Arch> rejected_by_nvrtc(const Host& host, const TorchBuild& build,
                                    const Targets& targets);
/// Whether the build's cuDNN and NVRTC also support every GPU.
bool libraries_support(const Host& host, const TorchBuild& build, const Targets& targets);
/// Sorted and distinct.
std::vector<Arch> gpus_of(const Targets& targets);
std::string listed(const Targets& targets, std::string_view separator);
/// The builds for any Python whose worst fit among the targets is `fit`, newest first.
std::vector<const TorchBuild*> candidates(const Host& host, const Targets& targets, Fit fit,
                                          std::optional<Version> driver);
/// The best build; then some that are newer, or for another installer, CUDA major or Python.
std::vector<Choice> choose_builds(const Host& host, const Targets& targets,
                                  std::optional<Version> driver = std::nullopt);

// install_command.cpp
std::string install_command(const Host& host, const TorchBuild& build, Shell shell);
/// Whether that command makes an environment, rather than installing into the host's.
bool makes_environment(const Host& host, const TorchBuild& build);
/// The versions that it installs, the second being 0.0 if it is left open.
std::string torch_version(const Host& host, const TorchBuild& build);
Version python_version(const Host& host, const TorchBuild& build);
/// What building with this torch takes.
std::string toolkit_for(Platform platform, const Libtorch& torch);

// source_build.cpp
/// The newest torch that was released for a CUDA which builds these archs and runs here.
std::optional<SourceBuild> source_build(const Host& host, const Targets& targets);

}  // namespace torch_arch_guard::advising
