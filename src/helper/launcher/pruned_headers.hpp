#pragma once

#include <optional>
#include <string>

#include "helper/header_pruning/first_header.hpp"
#include "helper/launcher/cache.hpp"
#include "helper/launcher/statistics.hpp"

/// Finds out which of torch's headers a source needs, and puts umbrellas with only those in the
/// cache.
namespace torch_arch_guard::compile {

struct LeanHeaders {
  Way way = Way::kLean;        ///< any other means that the source is compiled as it is
  std::string directory = {};  ///< to search first
  std::string failure = {};    ///< the entry that says that they failed for this source
  std::optional<lean::FirstHeader> first = {};
  Strings below_first = {};  ///< the files that a precompiled `first` keeps from the build tool
  std::optional<bool> has_cutlass = {};  ///< unknown unless the source was read
};

/// What can be told without preprocessing. `torch` is its directory.
Way first_look(const Command& command, const std::string& torch);
LeanHeaders find_lean_headers(const Command& command, const Cache& cache);

}  // namespace torch_arch_guard::compile
