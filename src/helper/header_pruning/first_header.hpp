// This file finds the leading includes of a source that can go into a precompiled header.
#pragma once

#include <optional>
#include <string>

#include "helper/header_pruning/selection.hpp"

namespace torch_arch_guard::pruning {

/// FirstHeader stores the start of a source, up to and including its first umbrella header. That
/// part contains nothing else but include guards and standard headers, so it can be precompiled and
/// included ahead of the source without changing the source's meaning.
struct FirstHeader {
  std::string text;    ///< the `#include` lines, in their original order
  std::string digest;  ///< a digest of all the code that those lines include
};

/// Returns the start of the source that can be precompiled, or nullopt if anything other than
/// include guards and standard headers comes before the first umbrella header.
std::optional<FirstHeader> first_header(const TranslationUnit& unit, const Selection& selection,
                                        const ReadFile& read);

}  // namespace torch_arch_guard::pruning
