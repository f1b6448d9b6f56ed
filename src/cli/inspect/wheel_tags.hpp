// This header checks that the files in a wheel tagged abi3 really load in every Python that the tag
// allows. It does no I/O.

#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cli/inspect/contents.hpp"

namespace torch_arch_guard {

/// Returns the oldest Python that can install the abi3 wheel which contains `path`, or nothing if
/// `path` is not inside such a wheel.
std::optional<Version> oldest_python_of_abi3_wheel(std::string_view path);

/// Returns the files in abi3 wheels that cannot be loaded by every Python which the wheel's tags
/// allow.
std::vector<Unreadable> abi3_tag_violations(const Inventory& inventory);
constexpr const char* kAbi3TagFix =
    "build it with STABLE_ABI or stable_abi=True, or tag the wheel for one Python.";

}  // namespace torch_arch_guard
