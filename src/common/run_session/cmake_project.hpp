// This file reads what a CMake project's files say about torch, without running CMake.
#pragma once

#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// CMakeProject stores what a scan of a project's CMake files found.
struct CMakeProject {
  /// Whether every configure needs torch, whatever the options. That is so if an unconditional
  /// command requires torch's CMake package, runs Python code that imports torch, or links one of
  /// torch's library files.
  bool requires_torch = false;
  /// Whether a find_package(Torch) has the option PATHS, whose directories CMake searches last.
  bool has_torch_search_paths = false;
  /// The commands of the top CMakeLists.txt and of every included file whose path could be
  /// resolved, as text without comments.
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

/// Scans the CMake files of a project. The result is empty if the directory has no CMakeLists.txt.
CMakeProject read_cmake_project(const std::string& source_directory);

/// CMakeCache stores a few entries from the CMakeCache.txt of a build directory.
struct CMakeCache {
  std::string source_directory;
  /// The directory in which CMake wrote the cache. If the build directory has been copied, this is
  /// the path of the original.
  std::string build_directory;
  /// Whether an earlier configure found torch's CMake package or library.
  bool found_torch = false;
};

/// Reads the cache of a build directory. Every field of the result is empty if there is no cache.
CMakeCache read_cmake_cache(const std::string& build_directory);

}  // namespace torch_arch_guard
