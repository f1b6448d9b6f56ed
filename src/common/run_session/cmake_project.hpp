#pragma once

#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

/// Reads what a CMake project's files say about torch, without running CMake.
namespace torch_arch_guard {

struct CMakeProject {
  /// Every configure needs torch, whatever the options: a command that is under no `if` requires
  /// torch's package, runs a Python that imports torch, or links one of its library files.
  bool requires_torch = false;
  bool gives_torchs_path = false;  ///< its find_package(Torch) has PATHS, which are searched last
  /// All commands of the top CMakeLists.txt and of the files that it plainly includes, less the
  /// comments.
  std::string commands;

  bool mentions(std::string_view word) const { return contains(commands, word); }
  bool mentions_torch() const { return contains(lowercase(commands), "torch"); }
  bool compiles_kernels() const {
    return mentions(".cu ") || mentions(".cu)") || mentions(".cu>") ||
           mentions("enable_language(CUDA");
  }
  bool uses_arch_guard() const {
    return mentions("TorchArchGuard") || mentions("torch_arch_guard");
  }
};

/// A directory without a CMakeLists.txt gives an empty project.
CMakeProject read_cmake_project(const std::string& source_directory);

/// What the CMakeCache.txt of a build directory says. All is empty if there is none.
struct CMakeCache {
  std::string source_directory;
  std::string build_directory;  ///< another one if this is a copy
  bool found_torch = false;
};

CMakeCache read_cmake_cache(const std::string& build_directory);

}  // namespace torch_arch_guard
