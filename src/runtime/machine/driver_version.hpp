// This file parses a driver version in the forms that users type.
#pragma once

#include <string_view>

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// Returns whether `number` could be the first part of a driver version, such as 535, as opposed to
/// a CUDA version.
constexpr bool is_driver_branch(int number) { return number >= 200 && number < 2000; }

/// Parses a driver version ("472.12", "r535") or a driver's CUDA version ("12.4", "CUDA 12.4").
/// Throws Error for anything else, with `origin` as the name of the input.
Driver parse_driver(std::string_view text, std::string_view origin);

}  // namespace torch_arch_guard
