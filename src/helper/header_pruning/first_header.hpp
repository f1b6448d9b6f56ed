#pragma once

#include <optional>
#include <string>

#include "helper/header_pruning/selection.hpp"

namespace torch_arch_guard::lean {

/// The start of a source, up to an umbrella, that may be included ahead of it without changing its
/// meaning, since it holds nothing else but include guards and standard headers.
struct FirstHeader {
  std::string text;    ///< its `#include` lines, in their order
  std::string digest;  ///< of all that it brings in
};

std::optional<FirstHeader> first_header(const Unit& unit, const Selection& selection,
                                        const ReadFile& read);

}  // namespace torch_arch_guard::lean
