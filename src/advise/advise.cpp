#include "advise/advise.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "host/commands.hpp"
#include "plan/install_toolkit.hpp"
#include "runtime/arch/facts.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/verdict/remedy.hpp"

namespace torch_arch_guard::doctor {
namespace {

constexpr std::size_t kMostChoices = 3;
// cuDNN 9, which torch uses from 2.4 on, has no code below 5.0.
constexpr Version kFirstTorchWithCudnn9 = {2, 4};
constexpr Arch kOldestForCudnn9 = {50};
constexpr Version kFirstTorchForNumpy2 = {2, 3};

struct Target {
  Arch gpu;
  std::optional<Version> driver;
};
using Targets = std::vector<Target>;

bool is_integrated(Arch gpu) { return facts_of(gpu).has(kIntegrated); }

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

class Adviser {
 public:
  Adviser(const PythonEnvironment* python, Platform platform)
      : python_(python), platform_(platform) {}

  Advice run(const std::vector<Machine>& machines) {
    bool any_gpu = false;
    Targets targets;
    for (const Machine& machine : machines) {
      for (const Arch gpu : machine.capabilities()) {
        any_gpu = true;
        add_target({gpu, machine.driver_cuda()}, targets);
      }
    }
    if (!any_gpu) {
      note({"No GPU is visible, so these are just the newest builds. Name yours with --gpu."});
      advice_.choices = choose({}, machines.empty() ? std::nullopt : machines[0].driver_cuda());
    } else if (!targets.empty()) {
      advice_.choices = choose(targets);
      if (advice_.choices.empty()) advise_apart(targets);
    }
    return advice_;
  }

 private:
  void note(Pieces pieces) {
    const std::string text = concat(pieces);
    Strings& notes = advice_.notes;
    if (std::count(notes.begin(), notes.end(), text) == 0) notes.push_back(text);
  }

  void add_target(Target target, Targets& targets) {
    const std::string gpu = to_string(target.gpu);
    if (target.gpu < kOldestForTorch) {
      note({"No torch from 1.0 on runs on ", gpu, ": with that GPU, only the CPU remains."});
      return;
    }
    if (target.driver && !driver_can_reach(target.gpu, *target.driver)) {
      const int branch = last_driver_branch(target.gpu).value_or(0);
      note({"This driver no longer supports ", gpu, ". Install driver ", decimal(branch),
            ", the last that does; the advice assumes it."});
      target.driver = cuda_of_driver_branch(branch);
    }
    targets.push_back(target);
  }

  std::string cpu_for(const Targets& targets) const {
    const auto integrated = [](const Target& target) { return is_integrated(target.gpu); };
    if (std::any_of(targets.begin(), targets.end(), integrated)) return "aarch64";
    return python_ != nullptr ? python_->cpu : "x86_64";
  }

  bool fits_python(const TorchBuild& build) const {
    return python_ == nullptr ||
           (python_->version >= build.oldest_python && build.newest_python >= python_->version);
  }

  std::vector<const TorchBuild*> candidates(const Targets& targets, Fit fit,
                                            std::optional<Version> driver) const {
    const std::string cpu = cpu_for(targets);
    std::vector<const TorchBuild*> found;
    for (const TorchBuild& build : torch_builds()) {
      if (build.platform != platform_) continue;
      if (python_ != nullptr && python_->glibc.value_or(build.glibc) < build.glibc) continue;
      if (driver && *driver < build.oldest_driver) continue;
      if (build.cpu == cpu && worst_fit(build, targets) == fit) found.push_back(&build);
    }
    std::stable_partition(found.begin(), found.end(),
                          [&](const TorchBuild* build) { return !lacks_cudnn(*build, targets); });
    return found;
  }

  // The newest build per installer and CUDA major; then one for another Python, if it is newer.
  std::vector<Choice> choose(const Targets& targets,
                             std::optional<Version> driver = std::nullopt) const {
    std::vector<const TorchBuild*> builds = candidates(targets, Fit::kNative, driver);
    if (builds.empty()) {
      // Old builds carry PTX too, but their cuDNN and cuBLAS do not survive a new generation.
      builds = candidates(targets, Fit::kJit, driver);
      const auto is_old = [](const TorchBuild* build) {
        return build->cuda.major < cuda_releases().back().cuda.major;
      };
      builds.erase(std::remove_if(builds.begin(), builds.end(), is_old), builds.end());
    }
    std::vector<Choice> choices;
    std::set<std::tuple<bool, int, bool>> kinds;
    for (const TorchBuild* build : builds) {
      if (choices.size() == kMostChoices || !fits_python(*build)) continue;
      const bool conda = build->publisher == Publisher::kCondaForge;
      if (kinds.emplace(conda, build->cuda.major, lacks_cudnn(*build, targets)).second) {
        choices.push_back(describe_choice(*build, targets));
      }
    }
    if (!builds.empty() && !fits_python(*builds.front())) {
      const bool best = choices.empty() || lacks_cudnn(*choices[0].build, targets);
      choices.insert(best ? choices.begin() : choices.end(), describe_choice(*builds[0], targets));
    }
    return choices;
  }

  static std::string conda_create(const TorchBuild& build) {
    return concat({"conda create -n torch-", build.torch.release.text,
                   " --override-channels -c conda-forge python=", to_string(build.newest_python)});
  }

  std::string install_command(const TorchBuild& build, Shell shell) const {
    const std::string digits = concat({decimal(build.cuda.major), decimal(build.cuda.minor)});
    std::string command;
    const auto add = [&](const char* pin, const std::string& version, const std::string& variant) {
      if (!version.empty())
        append(command, {" ", shell_word(concat({pin, version, variant}), shell)});
    };
    if (build.publisher == Publisher::kCondaForge) {
      command = conda_create(build);
      const std::string variant = concat({"=cuda", digits, "*"});
      add("pytorch=", build.torch.release.text, variant);
      add("torchvision=", build.torchvision, variant);
      return command;
    }
    if (!fits_python(build)) {
      command = in_sequence(
          conda_create(build) + " pip",
          concat({"conda run -n torch-", build.torch.release.text, " python -m pip install"}),
          shell);
    } else if (python_ == nullptr) {
      command = "python -m pip install";
    } else {
      // To pip, an installed 2.6.0+cpu already satisfies torch==2.6.0.
      command = concat({shell_program(python_->executable, shell), " -m pip install",
                        python_->torch.empty() ? "" : " --force-reinstall"});
    }
    const std::string variant = build.publisher == Publisher::kPypi ? "" : "+cu" + digits;
    add("torch==", build.torch.release.text, variant);
    add("torchvision==", build.torchvision, variant);
    add("torchaudio==", build.torchaudio, variant);
    if (build.release() < kFirstTorchForNumpy2) add("numpy<", "2", "");
    if (!variant.empty())
      append(command, {" --index-url https://download.pytorch.org/whl/cu", digits});
    return command;
  }

  std::string toolkit_for(const Libtorch& torch) const {
    Machine machine;
    machine.platform = platform_;
    return toolkit_to_install(machine, &torch);
  }

  Choice describe_choice(const TorchBuild& build, const Targets& targets) const {
    const auto spell = [&](Shell shell) { return install_command(build, shell); };
    Choice choice = {&build,
                     gpus_of(targets),
                     spell(main_shell(platform_)),
                     command_lines(spell, platform_),
                     toolkit_for(build.torch),
                     {}};
    if (!fits_python(build)) {
      choice.notes.push_back(concat({"It is not known for Python ", to_string(python_->version),
                                     ", so the command makes an environment with ",
                                     to_string(build.newest_python), "."}));
    }
    if (build.torchvision.empty())
      choice.notes.emplace_back("No torchvision is known to match it.");
    if (worst_fit(build, targets) == Fit::kJit) {
      choice.notes.emplace_back("It has only PTX for this GPU: first use can take minutes.");
    }
    if (lacks_cudnn(build, targets)) {
      choice.notes.emplace_back(
          "Its cuDNN 9 has no code below 5.0: set torch.backends.cudnn.enabled = False.");
    }
    return choice;
  }

  void advise_apart(const Targets& targets) {
    const std::vector<Arch> gpus = gpus_of(targets);
    if (gpus.size() > 1) {
      note({"No prebuilt torch serves ", listed(targets, " and "),
            " at once. Give each its own environment."});
    }
    Targets unserved;
    for (auto gpu = gpus.rbegin(); gpu != gpus.rend(); ++gpu) {
      Targets alike;
      std::copy_if(targets.begin(), targets.end(), std::back_inserter(alike),
                   [&](const Target& target) { return target.gpu == *gpu; });
      const std::vector<Choice> choices = choose(alike);
      if (!choices.empty()) {
        advice_.choices.push_back(choices.front());
        continue;
      }
      explain_gap(*gpu);
      unserved.insert(unserved.end(), alike.begin(), alike.end());
    }
    if (!unserved.empty()) advice_.source = source_build(unserved);
  }

  void explain_gap(Arch gpu) {
    const std::vector<const TorchBuild*> builds = candidates({{gpu, {}}}, Fit::kNative, {});
    if (builds.empty()) {
      note({"No prebuilt torch is known for ", to_string(gpu), " on ",
            platform_ == Platform::kWindows ? "Windows" : cpu_for({{gpu, {}}}), ".",
            is_integrated(gpu) ? " NVIDIA publishes Jetson wheels for each JetPack." : ""});
      return;
    }
    Version needs = builds.front()->oldest_driver;
    for (const TorchBuild* build : builds) needs = std::min(needs, build->oldest_driver);
    note({"The driver is too old for every prebuilt torch that has ", to_string(gpu),
          ". Update to ", driver_for(needs), " or newer, and ask again."});
  }

  SourceBuild describe_source(const Libtorch& torch, const std::string& archs) const {
    SourceBuild source = {
        torch.release.text, torch.cuda.value_or(Version{}), archs, toolkit_for(torch), {}, {}};
    const auto add = [&](const auto& spell) {
      source.commands.push_back(spell(main_shell(platform_)));
      source.command_lines += command_lines(spell, platform_);
    };
    add([&](Shell) {
      return concat({"git clone --recursive --depth 1 --branch v", torch.release.text,
                     " https://github.com/pytorch/pytorch"});
    });
    add([](Shell shell) {
      return in_sequence("cd pytorch", "python -m pip install -r requirements.txt", shell);
    });
    add([&](Shell shell) {
      return with_variable("TORCH_CUDA_ARCH_LIST", archs,
                           "python -m pip install --no-build-isolation -v .", shell);
    });
    return source;
  }

  // The newest torch that was released for a CUDA which builds these archs and runs here.
  std::optional<SourceBuild> source_build(const Targets& targets) const {
    for (const TorchBuild& build : torch_builds()) {
      if (build.platform != Platform::kLinux) continue;  // those rows have every release
      for (auto release = cuda_releases().rbegin(); release != cuda_releases().rend(); ++release) {
        const auto serves = [&](const Target& target) {
          return may_build(release->cuda, target.gpu) &&
                 target.driver.value_or(release->cuda) >= release->cuda;
        };
        if (release->newest_gcc == 0 || release->cuda.major != build.cuda.major ||
            release->cuda < build.cuda || !std::all_of(targets.begin(), targets.end(), serves)) {
          continue;
        }
        return describe_source({build.torch.release.text, release->cuda, false, true, {}},
                               listed(targets, ";"));
      }
    }
    return std::nullopt;
  }

  const PythonEnvironment* python_;
  Platform platform_;
  Advice advice_;
};

}  // namespace

Advice advise(const std::vector<Machine>& machines, const PythonEnvironment* python) {
  return Adviser(python, machines.empty() ? kThisPlatform : machines[0].platform).run(machines);
}

}  // namespace torch_arch_guard::doctor
