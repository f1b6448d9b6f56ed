#pragma once

#include "runtime/support/json.hpp"
#include "runtime/verdict/verdict.hpp"

namespace torch_arch_guard {

/// What `__arch_report__()` returns.
Json to_json(const Verdict& verdict);

/// These two in the words that files get.
Status status_of(const Outcome& outcome);
Status status_of(Standing standing);

}  // namespace torch_arch_guard
