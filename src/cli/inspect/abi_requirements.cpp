#include "cli/inspect/abi_requirements.hpp"

#include <algorithm>

#include "cli/inspect/file_code.hpp"

namespace torch_arch_guard {
namespace {

using Kind = Tie::Kind;

void add_promise(Tie& tie, std::optional<Version> oldest) {
  if (!oldest || tie.kind == Kind::kOneRelease) return;
  tie = {Kind::kStable, std::max(tie.release, oldest)};
}

}  // namespace

Ties all_ties(const Contents& file) {
  Ties ties = file.ties.value_or(Ties());
  if (!ties.links_cudart) ties.cuda = toolkit_of(file);
  // The first release of the stable ABI is only a bound: a file may have been built for any later.
  if (ties.python.release == Version{3, 2}) ties.python.release.reset();
  if (!file.manifest) return ties;
  add_promise(ties.python, file.manifest->oldest_python);
  add_promise(ties.torch, file.manifest->oldest_torch);
  if (ties.torch.kind == Kind::kOneRelease) ties.torch.release = file.manifest->torch.version();
  return ties;
}

}  // namespace torch_arch_guard
