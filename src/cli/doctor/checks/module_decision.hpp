// Applies the import guard's rules to a module without loading it, whether or not the module is
// guarded.
#pragma once

#include "cli/doctor/environment/environment.hpp"
#include "runtime/verdict/decision.hpp"

namespace torch_arch_guard::doctor {

/// A ModuleDecision stores whether to refuse a module, and the message for the user.
struct ModuleDecision : Decision {
  bool checks_itself = false;  ///< Whether the module has its own guard, which runs on import.
};

/// Returns what the import guard would decide for `module`, given the module's policy and the
/// variable TORCH_ARCH_GUARD.
ModuleDecision decide_module(const Environment& env, const Extension& module);

}  // namespace torch_arch_guard::doctor
