#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cli/inspect/contents.hpp"

/// What the name of a wheel promises, and whether its files keep that. No I/O.
namespace torch_arch_guard {

/// For a file inside a wheel that is tagged abi3: the oldest Python that would install the wheel.
std::optional<Version> promised_python(std::string_view path);

/// The files that some of those Pythons cannot load.
std::vector<Unreadable> false_tags(const Inventory& inventory);
constexpr const char* kFalseTagFix =
    "build it with STABLE_ABI or stable_abi=True, or tag the wheel for one Python.";

}  // namespace torch_arch_guard
