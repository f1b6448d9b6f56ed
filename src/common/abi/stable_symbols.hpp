#pragma once

#include <optional>
#include <string_view>

#include "runtime/support/version.hpp"

/// Which symbols are Python's and torch's, and since when their stable ABIs have had them.
namespace torch_arch_guard {

/// What a stable build serves unless it says otherwise: the first torch whose stable ABI is enough
/// for ordinary ops, and the oldest Python that it runs on.
constexpr Version kUsualOldestTorch = {2, 10};
constexpr Version kUsualOldestPython = {3, 10};

bool is_python_symbol(std::string_view symbol);
bool is_torch_symbol(std::string_view symbol);

/// Empty for one that the stable ABI lacks.
std::optional<Version> stable_in_python_since(std::string_view symbol);
/// The result is 0.0 for a symbol that torch 2.9, the first with a stable ABI, already had. An
/// `aoti_torch_` name that no known release has counts as needing the release after those.
std::optional<Version> stable_in_torch_since(std::string_view symbol);

/// A later Python may have stable symbols that are not known here.
Version newest_known_python();

}  // namespace torch_arch_guard
