// This file shows a message to the user of pip or uv, which hide the output of a successful build.
#pragma once

#include <string>

namespace torch_arch_guard {

/// If pip or uv is an ancestor of this process, writes a line to that installer's standard error,
/// or to the terminal if its standard error is a file. Any failure is ignored.
void print_through_installer(const std::string& line);

}  // namespace torch_arch_guard
