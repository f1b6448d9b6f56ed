#pragma once

#include <string>
#include <string_view>

namespace torch_arch_guard {

/// The first line of a compiler's or linker's output that reports an error, with the source that it
/// quotes. Where none does, the last line.
std::string first_error(std::string_view output);

}  // namespace torch_arch_guard
