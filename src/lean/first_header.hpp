#pragma once

#include <optional>
#include <string>

#include "lean/selection.hpp"

namespace torch_arch_guard::lean {

/// An umbrella that may be included ahead of a source without changing its meaning, since nothing
/// precedes it there but include guards and the standard library.
struct FirstHeader {
  std::string spelling;
  std::string digest;  ///< of all that it brings in
};

std::optional<FirstHeader> first_header(const Unit& unit, const Selection& selection,
                                        const ReadFile& read);

}  // namespace torch_arch_guard::lean
