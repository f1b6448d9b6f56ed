#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/package/record.hpp"

/// How a module would be built again, as far as its own import can tell.
namespace torch_arch_guard {

struct Rebuilder {
  std::string python;
  bool under_run = false;  ///< `torch-arch-guard run` built it, and its project may need that
  Record record = {};
  bool by_uv = false;
  std::string setup_directory = {};  ///< for one that was built in place, and so has no record

  /// "mmcv-full 1.4.0", or else `module`.
  std::string title(const std::string& module) const;
  /// An indented line for each shell. `arch_list` may be empty.
  std::string lines(const std::string& arch_list, Platform platform) const;
};

/// What the search for a module's project, upwards from the module, finds in a directory. It ends
/// at the first that is not plain.
enum class DirectoryKind : std::uint8_t {
  kPlain,
  kOutput,  ///< of an installer, CMake or a just-in-time build: no project further up made the file
  kSetupPy,
  kPyproject,
};
DirectoryKind kind_of_directory(const std::string& directory);

/// Empty unless the module is installed, or lies beside its setup.py.
std::optional<Rebuilder> find_rebuilder(const std::string& module, const std::string& python,
                                        bool under_run);

}  // namespace torch_arch_guard
