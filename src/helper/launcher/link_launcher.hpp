// This file runs the last steps of a target whose sources were compiled through the compiler
// launcher in launcher.hpp. It is used only on Linux.
#pragma once

#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Prints how the compiler launcher compiled the sources of the target `name`, whose work directory
/// is `directory`, and adds the same line to the summary of `run`.
void report_statistics(const std::string& directory, const std::string& name);

/// Runs the link command, and if it succeeds, reports the target's statistics and verifies the
/// linked file. This replaces a post-build step for a target that cannot be given one. Returns the
/// linker's exit code.
int launch_linker(const std::string& directory, const std::string& name, const Strings& command);

}  // namespace torch_arch_guard
