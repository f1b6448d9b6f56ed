// This file fills in the commands and notes of one recommended torch build.

#include "cli/advice/steps.hpp"
#include "common/arch_plan/install_toolkit.hpp"
#include "common/pyenv/installers.hpp"

namespace torch_arch_guard::advising {
namespace {

constexpr Version kFirstTorchToCompileProd = {1, 12};

void add_environment_notes(const Host& host, Choice& choice) {
  const TorchBuild& build = *choice.build;
  if (host.python == nullptr) {
    if (choice.python.major > 0) return;
    choice.notes.push_back(concat({"It needs Python ", to_string(build.oldest_python), " to ",
                                   to_string(build.newest_python), "."}));
    return;
  }
  if (!host.fits_python(build)) {
    choice.notes.push_back(
        concat({"No such build is known for Python ", to_string(host.python->version),
                ", so the command makes an environment with ", to_string(choice.python), "."}));
  }
  if (!makes_environment(host, build)) {
    const std::string note = new_environment_note(*host.python);
    if (!note.empty()) choice.notes.push_back(note);
  } else if (host.python->installed.conda.empty() && !starts_with(choice.command, "uv ")) {
    choice.notes.emplace_back("That needs conda, which is not installed: install Miniforge first.");
  }
}

void describe_jetpack(const JetPack& jetpack, Choice& choice) {
  const std::string name = "JetPack " + jetpack.version;
  choice.toolkit = concat({"use the CUDA ", to_string(choice.build->cuda), " and g++ of ", name});
  choice.notes.push_back(
      concat({"It needs ", name, ", whose cuDNN it uses, with its Python ",
              to_string(choice.build->newest_python), ", and ", jetpack.libraries, "."}));
  choice.notes.push_back(concat({"PyPI's torchvision does not match it: build v",
                                 jetpack.torchvision, " of pytorch/vision."}));
}

}  // namespace

Choice describe_choice(const Host& host, const TorchBuild& build, const Targets& targets) {
  const auto format_command = [&](Shell shell) { return install_command(host, build, shell); };
  Choice choice;
  choice.build = &build;
  choice.torch = torch_version(host, build);
  choice.python = python_version(host, build);
  choice.gpus = gpus_of(targets);
  choice.nvrtc_rejects = rejected_by_nvrtc(host, build, targets);
  choice.command = format_command(main_shell(host.platform));
  choice.command_lines = command_lines(format_command, host.platform);
  add_environment_notes(host, choice);
  if (build.jetpack) {
    describe_jetpack(*build.jetpack, choice);
    return choice;
  }
  const bool has_command = host.platform == Platform::kLinux &&
                           !(toolkit_comes_as_wheels(build.cuda) && makes_environment(host, build));
  Libtorch to_build_for = build.torch;
  if (has_command) {
    to_build_for.cuda = installable_release_for({}, build.cuda);
    choice.toolkit_command = toolkit_command(*to_build_for.cuda, host.python);
  }
  choice.toolkit = toolkit_for(host.platform, to_build_for);
  if (choice.torch != build.torch.release.text) {
    choice.notes.push_back(
        concat({"The details given here are those of ", build.torch.release.text, "."}));
  }
  if (build.torchvision.empty()) choice.notes.emplace_back("No torchvision is known to match it.");
  if (worst_fit(build, targets) == Fit::kJit) {
    choice.notes.emplace_back("It has only PTX for this GPU: first use can take minutes.");
  }
  for (const Arch gpu : choice.gpus) {
    if (build.cudnn_supports(gpu)) continue;
    choice.notes.push_back(concat({"Its cuDNN has no code for ", to_string(gpu),
                                   ", so convolutions fail unless the program sets ",
                                   "torch.backends.cudnn.enabled = False."}));
  }
  for (const Arch gpu : choice.nvrtc_rejects) {
    choice.notes.push_back(
        concat({"Its NVRTC ", to_string(build.cuda), " rejects ", to_string(gpu),
                ", so the kernels that torch compiles at run time fail: ",
                build.release() >= kFirstTorchToCompileProd ? "ops such as prod, and " : "",
                "TorchScript's fused kernels."}));
  }
  return choice;
}

}  // namespace torch_arch_guard::advising
