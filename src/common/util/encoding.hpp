#pragma once

#include <cstddef>
#include <string>
#include <string_view>

/// Text as editors and shells save it.
namespace torch_arch_guard {

bool has_utf16_mark(std::string_view bytes);

/// UTF-8 without a byte-order mark, from UTF-8, or from UTF-16 where a mark says so. Throws Error,
/// whose text continues a sentence that starts with the input's name, if that gives no text.
std::string decode_text(std::string_view bytes);
/// The same, but passes over NULs and broken characters, which a crash leaves in a log.
std::string decode_log(std::string_view bytes);

/// The decoded contents of a file, a pipe or, for "-", standard input. Throws as `decode_text`
/// does.
std::string read_saved_text(const std::string& path, std::size_t largest_mib = 1);

}  // namespace torch_arch_guard
