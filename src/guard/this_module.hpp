#pragma once

#include <string>

#include "guard/verdict.hpp"

/// The module, or program, that this copy of the runtime is linked into.
namespace torch_arch_guard {

Manifest own_manifest();

/// TORCH_ARCH_GUARD if it is set and valid, else the manifest's. A bad value fills `complaint`.
Policy effective_policy(const Manifest& manifest, std::string* complaint = nullptr);

/// Judges the module together with the libtorch that is loaded now, if the module uses torch.
Verdict judge_loaded(Manifest manifest, Machine machine);

struct Decision {
  bool refuse = false;
  std::string message;
  Verdict verdict;
};

/// What an import should do. Never throws: a guard that fails lets the import go on.
Decision decide(bool is_import);

}  // namespace torch_arch_guard
