// This file lets a test write a command line as one string.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Splits a command line at its spaces. Quotes have no special meaning.
inline Strings argv_of(std::string_view line) {
  const std::vector<std::string_view> arguments = split(line, " ");
  return {arguments.begin(), arguments.end()};
}

}  // namespace torch_arch_guard
