// This file recommends how to build torch from source, for GPUs that no prebuilt torch supports.

#include <algorithm>

#include "cli/advice/steps.hpp"
#include "common/pyenv/installers.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/package/install_options.hpp"

namespace torch_arch_guard::advising {
namespace {

SourceBuild describe_source(const Host& host, const Libtorch& torch, const std::string& archs) {
  const Platform platform = host.platform;
  const auto pip = [&](Shell shell) { return wheel_installer(host.python, "torch", shell); };
  SourceBuild source = {torch.release.text,
                        torch.cuda.value_or(Version{}),
                        archs,
                        toolkit_for(platform, torch),
                        {},
                        {}};
  const auto add = [&](const auto& format_command) {
    source.commands.push_back(format_command(main_shell(platform)));
    source.command_lines += command_lines(format_command, platform);
  };
  add([&](Shell) {
    return concat({"git clone --recursive --depth 1 --branch v", torch.release.text,
                   " https://github.com/pytorch/pytorch"});
  });
  add([&](Shell shell) {
    return pip(shell).prepared(
        in_sequence("cd pytorch", pip(shell).install + " -r requirements.txt", shell));
  });
  add([&](Shell shell) {
    return with_variable("TORCH_CUDA_ARCH_LIST", archs,
                         concat({pip(shell).install, " ", isolation_flag(false), "-v ."}), shell);
  });
  return source;
}

}  // namespace

std::optional<SourceBuild> source_build(const Host& host, const Targets& targets) {
  if (host.platform == Platform::kWindows && host.cpu != "x86_64") return std::nullopt;
  for (const TorchBuild& build : torch_builds()) {
    // Only the ordinary Linux builds are considered, because they cover every torch release.
    if (build.platform != Platform::kLinux || build.jetpack) continue;
    // A pinned torch release cannot be built for GPUs that are newer than its CUDA version.
    const auto is_later = [&](const Target& target) {
      const CudaRelease* own = find_release(build.cuda);
      return own != nullptr && target.gpu.number > own->highest_arch;
    };
    if (!meets_pin(build, host.constraints.torch) ||
        (!host.constraints.torch.empty() &&
         std::any_of(targets.begin(), targets.end(), is_later))) {
      continue;
    }
    for (auto release = cuda_releases().rbegin(); release != cuda_releases().rend(); ++release) {
      const auto supports_target = [&](const Target& target) {
        const CudaRelease* newest = newest_toolkit_for(target.gpu);
        return may_build(release->cuda, target.gpu) && newest != nullptr &&
               newest->cuda >= release->cuda &&
               target.driver.value_or(release->cuda) >= release->cuda;
      };
      if (!release->has_toolkit() || release->cuda.major != build.cuda.major ||
          release->cuda < build.cuda ||
          !std::all_of(targets.begin(), targets.end(), supports_target)) {
        continue;
      }
      return describe_source(host, {{torch_version(host, build)}, release->cuda, false, true, {}},
                             format_gpus(targets, ";"));
    }
  }
  return std::nullopt;
}

}  // namespace torch_arch_guard::advising
