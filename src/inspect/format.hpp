#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

enum class Format : std::uint8_t { kOther, kElf, kPe, kFatbin, kCubin, kPtx, kArchive, kZip };

/// What a file that a person named is, by its first bytes. Throws Error for anything else.
Format format_of_named(Source& file);

/// The same for a file met in a folder or an archive, where most files are of no interest. Throws
/// only if the name promises a binary and the bytes are garbage.
Format format_of_met(Source& file, std::string_view name);

/// Whether a file of this name need not even be opened.
bool is_plainly_text(std::string_view name);

}  // namespace torch_arch_guard
