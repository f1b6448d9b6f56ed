// This file extracts the first error from the output of a compiler or linker.
#pragma once

#include <string>
#include <string_view>

namespace torch_arch_guard {

/// Returns a compiler's output without the terminal escape sequences for colours and hyperlinks.
std::string without_escapes(std::string_view output);

/// Returns the output from the first line that reports an error, without escape sequences. Returns
/// an empty string if no error is recognised, as when the output is translated or is JSON.
std::string from_first_error(std::string_view output);

/// Returns the first line of the output that reports an error, with the source lines that it
/// quotes. If no error is recognised, returns the last line.
std::string first_error(std::string_view output);

}  // namespace torch_arch_guard
