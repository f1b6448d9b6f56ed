#pragma once

#include <string>

#include "common/pyenv/installed.hpp"
#include "runtime/package/record.hpp"

/// What installers have recorded of packages.
namespace torch_arch_guard {

struct InstalledPackage;

/// Where an installed package, or one that was built in place, came from.
struct Origin : Record {
  bool requires_torch = false;
  std::string project = {};  ///< the source directory that holds it
  bool has_setup_py = false;
  Strings jit_files = {};  ///< its libraries, if a just-in-time build made them
};

Origin origin_of(const InstalledPackage& package);

/// The exact versions that the distribution of a package in site-packages requires.
Versions pinned_versions(const std::string& directory);

}  // namespace torch_arch_guard
