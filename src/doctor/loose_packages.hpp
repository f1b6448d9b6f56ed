#pragma once

#include <string>
#include <vector>

#include "host/packages.hpp"

/// Code that no installer put on sys.path, as it was built in place.
namespace torch_arch_guard::doctor {

/// Those in the current folder, and around these files, that are not `known` already.
std::vector<InstalledPackage> packages_built_in_place(const Strings& files, Version python,
                                                      const std::vector<InstalledPackage>& known);

/// A folder of a package that a log names, whether or not anything is built in it.
struct PackageFolder : InstalledPackage {
  Strings other_pythons = {};  ///< its modules for those
};

/// Each one that may be meant, the one that was imported first. `files` are those of a traceback.
std::vector<PackageFolder> folders_of_package(const std::string& name, const Strings& files,
                                              const PythonEnvironment& python);

}  // namespace torch_arch_guard::doctor
