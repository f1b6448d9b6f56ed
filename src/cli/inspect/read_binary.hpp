#pragma once

#include "cli/inspect/contents.hpp"
#include "cli/inspect/format.hpp"
#include "cli/inspect/limits.hpp"

namespace torch_arch_guard {

/// Reads a file of any format up to kPtx. Throws Error or Abort if it is damaged.
Contents read_binary(Source& file, Format format, const ReadOptions& options, Budget& budget);

/// Empty for other formats than ELF and PE, and if the file's symbols are damaged.
std::optional<Ties> read_ties(Source& file, Format format, std::string_view name);

}  // namespace torch_arch_guard
