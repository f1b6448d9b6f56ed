// This file combines a verdict with the policy, to decide whether loading a module fails, warns or
// continues silently.
#pragma once

#include <string>
#include <string_view>

#include "runtime/verdict/verdict.hpp"

namespace torch_arch_guard {

/// Returns the policy that the variable TORCH_ARCH_GUARD sets, or `fallback` if it is unset or
/// invalid. For an invalid value, an error message is stored in `policy_error`.
Policy effective_policy(Policy fallback, std::string* policy_error = nullptr);

/// Decision stores whether to refuse to load a module, and the message to show.
struct Decision {
  bool refuse = false;
  std::string message;  ///< empty if there is nothing to report
  /// A key that is equal for all modules with the same problem, so that a process shows each
  /// warning once.
  std::string cause = {};
};

/// Applies the policy to a verdict. `action` is the verb for what a refusal prevents, such as
/// "import".
Decision decide(const Verdict& verdict, std::string_view action);

/// Returns the decision for when the check itself has failed: loading continues, with a warning
/// that gives `cause`.
Decision skipped_check(std::string_view cause);

}  // namespace torch_arch_guard
