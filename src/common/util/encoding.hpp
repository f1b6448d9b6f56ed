// This file reads text in the encodings that editors and shells save it in, and converts it to
// UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace torch_arch_guard {

/// Returns whether `bytes` starts with a UTF-16 byte-order mark.
bool has_utf16_mark(std::string_view bytes);

/// Converts `bytes` to UTF-8 without a byte-order mark. The input is UTF-16 if it starts with that
/// encoding's mark, and otherwise UTF-8. Throws Error for invalid UTF-16 or NUL bytes; the caller
/// should put the input's name before the message.
std::string decode_text(std::string_view bytes);
/// Converts a log as `decode_text` does, but drops NULs and invalid UTF-16 instead of throwing,
/// because a crash can leave them in a log.
std::string decode_log(std::string_view bytes);

/// Reads and decodes a file, a pipe or, if `path` is "-", standard input. Throws as `decode_text`
/// does, and also if the input cannot be read or exceeds `largest_mib` MiB.
std::string read_saved_text(const std::string& path, std::size_t largest_mib = 1);

}  // namespace torch_arch_guard
