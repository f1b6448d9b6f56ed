#pragma once

#include <string>
#include <vector>

#include "host/packages.hpp"

namespace torch_arch_guard::doctor {

/// A folder of a package that a log names, whether or not anything is built in it.
struct PackageFolder : InstalledPackage {
  Strings other_pythons = {};  ///< its modules for those
};

/// Each one that may be meant, the one that was imported first. `files` are those of a traceback.
std::vector<PackageFolder> folders_of_package(const std::string& name, const Strings& files,
                                              const PythonEnvironment& python);

}  // namespace torch_arch_guard::doctor
