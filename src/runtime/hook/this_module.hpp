#pragma once

#include "runtime/verdict/decision.hpp"

/// The module, or program, that this copy of the runtime is linked into.
namespace torch_arch_guard {

Manifest own_manifest();

/// Judges the module together with the libtorch that is loaded now, if the module uses torch.
Verdict judge_loaded(Manifest manifest, Machine machine);

/// What an import should do. Never throws: a guard that fails lets the import go on.
Decision own_decision(bool is_import);

}  // namespace torch_arch_guard
