#pragma once

#include <string>

namespace torch_arch_guard {

/// pip and uv hide all that a successful build prints. If one of them is above this process, this
/// writes a line to its own standard error, or to the terminal where that is a file. Never fails.
void tell_installers_user(const std::string& line);

}  // namespace torch_arch_guard
