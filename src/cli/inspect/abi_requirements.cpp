#include "cli/inspect/abi_requirements.hpp"

#include <algorithm>

#include "cli/inspect/file_code.hpp"

namespace torch_arch_guard {
namespace {

using Kind = AbiRequirement::Kind;

// Marks a requirement as using the stable ABI from release `oldest` on, as the manifest declares,
// unless the file's imports require one exact release.
void apply_declared_minimum(AbiRequirement& requirement, std::optional<Version> oldest) {
  if (!oldest || requirement.kind == Kind::kOneRelease) return;
  requirement = {Kind::kStable, std::max(requirement.release, oldest)};
}

}  // namespace

AbiRequirements abi_requirements_of(const Contents& file) {
  AbiRequirements requirements = file.requirements.value_or(AbiRequirements());
  if (!requirements.links_cudart) requirements.cuda = toolkit_of(file);
  // Python 3.2, the first release with the stable ABI, is only a lower bound. The file may have
  // been built for any later release, so no version is reported.
  if (requirements.python.release == Version{3, 2}) requirements.python.release.reset();
  if (!file.manifest) return requirements;
  apply_declared_minimum(requirements.python, file.manifest->oldest_python);
  apply_declared_minimum(requirements.torch, file.manifest->oldest_torch);
  if (requirements.torch.kind == Kind::kOneRelease) {
    requirements.torch.release = file.manifest->torch.version();
  }
  return requirements;
}

}  // namespace torch_arch_guard
