#pragma once

#include "helper/header_pruning/selection.hpp"

/// This file checks a selection against what the preprocessor makes of it. It does no I/O.
namespace torch_arch_guard::lean {

/// Whether `pruned`, which is the source of `full` under the selected headers, has the same code in
/// every file that stays, and other libraries' headers in the same order. This holds however a
/// macro's name was put together, which no reading of the source can promise.
bool has_same_code(const Unit& full, const Selection& selection, const Unit& pruned);

}  // namespace torch_arch_guard::lean
