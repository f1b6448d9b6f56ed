#pragma once

#include "cli/inspect/contents.hpp"

namespace torch_arch_guard {

/// The ties of a file's imports, with what its manifest and its device code add. No I/O.
Ties all_ties(const Contents& file);

}  // namespace torch_arch_guard
