// This file works out the command that rebuilds a module, using only what the module can find on
// disk while it is being imported.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/package/record.hpp"

namespace torch_arch_guard {

/// Rebuilder stores what is needed to print the command that rebuilds a module: the Python, the
/// installer, and where the source is.
struct Rebuilder {
  std::string python;
  /// Whether `torch-arch-guard run` built the module, in which case the rebuild may need `run` too.
  bool under_run = false;
  Record record = {};
  bool by_uv = false;
  /// The directory with setup.py, for a module that was built in place. No installer has written a
  /// .dist-info directory for such a module, so `record` is empty.
  std::string setup_directory = {};

  /// Returns the distribution's name and version, such as "mmcv-full 1.4.0". Returns `module` if
  /// the module has no .dist-info directory to take them from.
  std::string title(const std::string& module) const;
  /// Returns the rebuild command as an indented line for each of the platform's shells. `arch_list`
  /// may be empty.
  std::string lines(const std::string& arch_list, Platform platform) const;
};

/// DirectoryKind classifies a directory during the search for a module's project. The search goes
/// upwards from the module, and stops at the first directory that is not kPlain.
enum class DirectoryKind : std::uint8_t {
  kPlain,
  /// The directory is the output of an installer, CMake or a just-in-time build, so no project
  /// further up built the module.
  kOutput,
  kSetupPy,
  kPyproject,
};
DirectoryKind kind_of_directory(const std::string& directory);

/// Works out how to rebuild the module at the path `module`. Returns nullopt unless it was built in
/// place below a setup.py, or installed from a source that can be built again.
std::optional<Rebuilder> find_rebuilder(const std::string& module, const std::string& python,
                                        bool under_run);

}  // namespace torch_arch_guard
