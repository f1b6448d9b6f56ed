// Guesses which directories a command has worked in, to find builds and installs that `run`'s hooks
// did not see.
#pragma once

#include "runtime/support/text.hpp"

namespace torch_arch_guard::run {

/// Returns the current directory and those up to three levels below it, and the directories that
/// the command names and those one level below them. The search reads a bounded number of names,
/// because a project may hold a large data set. It does not descend into a virtual environment or a
/// CMake build directory.
Strings nearby_directories(const Strings& command);

}  // namespace torch_arch_guard::run
