// This file finds the calls whose meaning depends on the types of their arguments. It does no I/O.
#pragma once

#include <set>
#include <string_view>

#include "helper/header_pruning/unit.hpp"

namespace torch_arch_guard::pruning {

/// Calls stores the names of the functions that a piece of code calls without a qualifier.
struct Calls {
  /// The functions that are also looked up in the namespaces of their arguments (ADL).
  std::set<std::string_view> by_argument;
  /// The functions and operators that the code probes: they appear inside `decltype`, `requires`
  /// and the like, or have a `(...)` overload. Such code still compiles when an overload is
  /// missing, but may behave differently.
  std::set<std::string_view> probed;
};

/// Adds the calls in `text` to `calls`. If `is_fragment` is set, the text may be the inside of a
/// function or a macro. In doubt, a name counts as called.
void add_calls(std::string_view text, bool is_fragment, const TranslationUnit& unit, Calls& calls);

}  // namespace torch_arch_guard::pruning
