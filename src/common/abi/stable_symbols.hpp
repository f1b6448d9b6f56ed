// This file recognises the symbols of Python and torch, and says which release added each to the
// stable ABI.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/support/version.hpp"

namespace torch_arch_guard {

/// These are the oldest versions that a stable-ABI build supports by default: the first torch whose
/// stable ABI is enough for ordinary ops, and the oldest Python which that torch runs on.
constexpr Version kUsualOldestTorch = {2, 10};
constexpr Version kUsualOldestPython = {3, 10};

bool is_python_symbol(std::string_view symbol);
bool is_torch_symbol(std::string_view symbol);

/// Returns the Python version that added a symbol to the stable ABI, or nullopt if the symbol is
/// not stable.
std::optional<Version> stable_in_python_since(std::string_view symbol);
/// Returns the torch version that added a symbol to the stable ABI, or nullopt if the symbol is not
/// stable. The result is 0.0 for a symbol that torch 2.9, the first with a stable ABI, already had.
/// An unknown `aoti_torch_` name is assumed to need the release after the newest known one.
std::optional<Version> stable_in_torch_since(std::string_view symbol);

/// Returns the newest Python in the table of stable symbols. A later Python may have stable symbols
/// that the table lacks.
Version newest_known_python();

}  // namespace torch_arch_guard
