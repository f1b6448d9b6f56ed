// This file wraps cmake under `run`. When cmake configures a project that certainly builds against
// torch, the wrapper adds cmake/intercept/initial_cache.cmake to its arguments. Every other cmake
// command runs with its arguments unchanged.
#pragma once

#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// CMakeDirectories stores the directories that a cmake command configures.
struct CMakeDirectories {
  std::string source;  ///< may be an existing build directory, which cmake also accepts
  std::string build;   ///< empty unless the option -B is given
};

/// Returns the directories that a cmake command line configures, without reading any file. Both are
/// empty if the command does not configure, or has been intercepted already.
CMakeDirectories directories_to_configure(const Strings& argv);

/// Replaces this process with cmake. `argv[0]` is cmake's path, or a name to look up on PATH.
[[noreturn]] void launch_cmake(Strings argv);

}  // namespace torch_arch_guard
