#pragma once

#include <string>
#include <vector>

#include "common/pyenv/packages.hpp"

/// Code that no installer put on sys.path, as it was built in place.
namespace torch_arch_guard::doctor {

/// Those in the current directory, and around these files, that are not `known` already.
std::vector<InstalledPackage> packages_built_in_place(const Strings& files, Version python,
                                                      const std::vector<InstalledPackage>& known);

}  // namespace torch_arch_guard::doctor
