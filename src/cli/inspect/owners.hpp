// This header determines from a file's path which package the file belongs to.

#pragma once

#include <set>
#include <string>
#include <string_view>

#include "cli/inspect/contents.hpp"

namespace torch_arch_guard {

/// Owners stores the Python and conda package directories seen in an input, in order to assign
/// files to packages.
class Owners {
 public:
  /// Records the package that `path` marks, if it is an __init__.py or a conda info/index.json.
  /// Call it for every file that is found.
  void record_path(const std::string& path);
  /// Returns the package that `file` belongs to.
  Owner of(const Contents& file) const;

 private:
  std::set<std::string, std::less<>> python_packages_;
  std::set<std::string, std::less<>> conda_packages_;
};

}  // namespace torch_arch_guard
