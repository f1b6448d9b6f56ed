// This header reads the value of an option that takes an arch list.

#pragma once

#include <string>

namespace torch_arch_guard::cli {

/// Returns the arch list in `argument`, or the contents of the file that it names after a leading
/// @. `option` is the option's name, for errors.
std::string arch_list_from(const std::string& argument, const char* option);

}  // namespace torch_arch_guard::cli
