#pragma once

#include <string>
#include <utility>
#include <vector>

#include "runtime/support/text.hpp"

/// The list of headers that a compiler writes for the build tool, as a rule for Make. No I/O.
namespace torch_arch_guard::compile {

/// What the list would say without the launcher.
struct Corrections {
  /// Directories as the compiler was given them, and as the build tool knows them.
  std::vector<std::pair<std::string, std::string>> aliases;
  Strings hidden;  ///< directories that the build must not depend on
  Strings added;   ///< files that the compiler read by way of a precompiled header
};

std::string corrected(std::string_view rules, const Corrections& corrections);

}  // namespace torch_arch_guard::compile
