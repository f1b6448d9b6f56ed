// This file finds out where a package came from and what it requires, from its .dist-info directory
// or from the files that its build left behind.
#pragma once

#include <string>

#include "common/pyenv/installed.hpp"
#include "runtime/package/record.hpp"

namespace torch_arch_guard {

struct InstalledPackage;

/// Origin stores where a package came from, whether it was installed or built in place.
struct Origin : Record {
  bool requires_torch = false;
  std::string project = {};  ///< the source directory, for a package built in place
  bool has_setup_py = false;
  Strings jit_files = {};  ///< the package's libraries, if a just-in-time build made them
};

Origin origin_of(const InstalledPackage& package);

/// Returns the requirements that are pinned with == by the distribution that owns `directory`, a
/// package in site-packages.
Versions pinned_versions(const std::string& directory);

}  // namespace torch_arch_guard
