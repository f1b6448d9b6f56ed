#pragma once

#include "cli/doctor/environment/environment.hpp"
#include "runtime/verdict/decision.hpp"

/// The guard's decision on a module that is not loaded, guarded or not.
namespace torch_arch_guard::doctor {

struct ModuleDecision : Decision {
  bool checks_itself = false;  ///< importing it runs the guard anyway
};

/// What the import guard would do, under the module's policy and TORCH_ARCH_GUARD.
ModuleDecision decide_module(const Environment& env, const Extension& module);

}  // namespace torch_arch_guard::doctor
