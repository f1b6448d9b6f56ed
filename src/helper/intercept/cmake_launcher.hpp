#pragma once

#include <string>

#include "runtime/support/text.hpp"

/// Stands in front of cmake under `run`, and adds cmake/intercept/initial_cache.cmake to the
/// configure of a project that surely builds against torch. Every other call of cmake is passed on
/// as it is.
namespace torch_arch_guard {

/// The directories that a command line of cmake's configures. Both are empty if it configures none.
struct CMakeDirectories {
  std::string source;  ///< may be a build directory, as cmake takes either
  std::string build;   ///< empty unless -B names it
};

/// No I/O.
CMakeDirectories directories_to_configure(const Strings& argv);

/// Replaces this process with cmake. `argv` starts with its path, or with its name on PATH.
[[noreturn]] void launch_cmake(Strings argv);

}  // namespace torch_arch_guard
