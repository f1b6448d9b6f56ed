#pragma once

#include "runtime/support/text.hpp"

/// Finds the directories in which a command that `run` could not watch has probably worked.
namespace torch_arch_guard::run {

/// The current directory, those that the command names, and those up to three levels below them.
/// The search reads a bounded number of names, as a project may hold a data set. It does not enter
/// a virtual environment or a CMake build directory.
Strings nearby_directories(const Strings& command);

}  // namespace torch_arch_guard::run
