#pragma once

#include <string>

namespace torch_arch_guard::cli {

/// An option's arch list, or with a leading @ that of a file. `option` names it in an error.
std::string arch_list_from(const std::string& argument, const char* option);

}  // namespace torch_arch_guard::cli
