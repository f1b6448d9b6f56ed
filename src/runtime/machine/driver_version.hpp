#pragma once

#include <string_view>

#include "runtime/machine/machine.hpp"

/// A driver's version as people type it.
namespace torch_arch_guard {

/// Whether a version that starts with this number is a driver's.
constexpr bool is_driver_branch(int number) { return number >= 200 && number < 2000; }

/// Reads "472.12", "r535", "12.4" or "CUDA 12.4". `origin` names the input in an error.
Driver parse_driver(std::string_view text, std::string_view origin);

}  // namespace torch_arch_guard
