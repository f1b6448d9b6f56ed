#include <algorithm>

#include "advise/steps.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard::doctor::advising {
namespace {

SourceBuild describe_source(Platform platform, const Libtorch& torch, const std::string& archs) {
  SourceBuild source = {torch.release.text,
                        torch.cuda.value_or(Version{}),
                        archs,
                        toolkit_for(platform, torch),
                        {},
                        {}};
  const auto add = [&](const auto& spell) {
    source.commands.push_back(spell(main_shell(platform)));
    source.command_lines += command_lines(spell, platform);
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

}  // namespace

std::optional<SourceBuild> source_build(Platform platform, const Targets& targets) {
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
      return describe_source(platform, {build.torch.release.text, release->cuda, false, true, {}},
                             listed(targets, ";"));
    }
  }
  return std::nullopt;
}

}  // namespace torch_arch_guard::doctor::advising
