// This header finds packages that were built in place in a source directory, and that no installer
// put on sys.path.
#pragma once

#include <string>
#include <vector>

#include "common/pyenv/packages.hpp"

namespace torch_arch_guard::doctor {

/// Returns the packages with compiled libraries that are in the current directory, or beside the
/// top-level package of one of `files`. Packages in `known` are omitted.
std::vector<InstalledPackage> packages_built_in_place(const Strings& files, Version python,
                                                      const std::vector<InstalledPackage>& known);

}  // namespace torch_arch_guard::doctor
