// This file turns a verdict into the message that the import guard shows.
#pragma once

#include <string>
#include <string_view>

#include "runtime/verdict/verdict.hpp"

namespace torch_arch_guard {

/// Returns the message for a verdict: what is wrong, the evidence and the fix. Returns an empty
/// string if the verdict has no problem.
std::string message(const Verdict& verdict);

/// Returns the text appended to a refusal, which says how to override the guard. `action` is the
/// verb for what was refused, such as "import".
std::string override_hint(const Verdict& verdict, std::string_view action);

/// Describes a libtorch's device code, as in "libtorch 2.1.0 has 3.5 5.0 8.6+PTX".
std::string describe(const Libtorch& torch);

}  // namespace torch_arch_guard
