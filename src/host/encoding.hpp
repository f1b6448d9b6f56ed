#pragma once

#include <string>
#include <string_view>

/// Text as editors and shells save it.
namespace torch_arch_guard {

/// UTF-8 without a byte-order mark, from UTF-8 or from UTF-16 in either byte order.
std::string decode_text(std::string_view bytes);

/// The decoded contents of a file of at most a megabyte. Throws Error, whose text continues a
/// sentence that starts with the path.
std::string read_saved_text(const std::string& path);

}  // namespace torch_arch_guard
