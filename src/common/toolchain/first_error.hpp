#pragma once

#include <string>
#include <string_view>

namespace torch_arch_guard {

/// A compiler's output without the terminal's escape sequences for colours and hyperlinks.
std::string without_escapes(std::string_view output);

/// That text from the first line that reports an error. Empty if no line is known to, as in
/// another language or in JSON.
std::string from_first_error(std::string_view output);

/// The first line of a compiler's or linker's output that reports an error, with the source that it
/// quotes. Where none does, the last line.
std::string first_error(std::string_view output);

}  // namespace torch_arch_guard
