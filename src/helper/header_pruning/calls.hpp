#pragma once

#include <set>
#include <string_view>

#include "helper/header_pruning/unit.hpp"

/// This file finds the calls whose meaning depends on the types of their arguments. It does no I/O.
namespace torch_arch_guard::lean {

struct Calls {
  /// The functions that are also looked up in the namespaces of their arguments (ADL).
  std::set<std::string_view> by_argument;
  /// The functions and operators that stand in `decltype`, `requires` and the like, or that have an
  /// overload for `(...)`. Code that uses them still compiles when an overload is missing.
  std::set<std::string_view> probed;
};

/// Adds the calls in `text`, which may be a part of a function or a macro if it `is_fragment`. In
/// doubt, a name counts as called.
void add_calls(std::string_view text, bool is_fragment, const Unit& unit, Calls& calls);

}  // namespace torch_arch_guard::lean
