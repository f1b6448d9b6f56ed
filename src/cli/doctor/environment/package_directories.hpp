#pragma once

#include <string>
#include <vector>

#include "common/pyenv/packages.hpp"

namespace torch_arch_guard::doctor {

/// A directory of a package that a log names, whether or not anything is built in it.
struct PackageDirectory : InstalledPackage {
  Strings other_pythons = {};  ///< its modules for those
};

/// Each one that may be meant, the one that was imported first. `files` are those of a traceback.
std::vector<PackageDirectory> directories_of_package(const std::string& name, const Strings& files,
                                                     const PythonEnvironment& python);

}  // namespace torch_arch_guard::doctor
