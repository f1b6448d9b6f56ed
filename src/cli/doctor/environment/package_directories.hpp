// This header finds the copies of a package that a log names, so that doctor can explain a missing
// compiled module.
#pragma once

#include <string>
#include <vector>

#include "common/pyenv/packages.hpp"

namespace torch_arch_guard::doctor {

/// PackageDirectory stores one copy of a package that a log names, whether or not the copy contains
/// compiled modules.
struct PackageDirectory : InstalledPackage {
  /// The package's compiled modules that were built for other Python versions.
  Strings modules_for_other_pythons = {};
};

/// Returns every copy of the package `name`, starting with the copy that Python imported. `files`
/// are the files of the traceback.
std::vector<PackageDirectory> directories_of_package(const std::string& name, const Strings& files,
                                                     const PythonEnvironment& python);

}  // namespace torch_arch_guard::doctor
