#pragma once

#include <string>
#include <vector>

#include "host/python_environment.hpp"

/// Finds the shared libraries of installed packages.
namespace torch_arch_guard::doctor {

struct Package {
  std::string name;    ///< as it is imported
  std::string folder;  ///< where it is installed; the file itself for a lone module
  Strings libraries;
};

/// Those with libraries, but for torch and NVIDIA's own. Modules for another Python are left out.
std::vector<Package> installed_packages(const PythonEnvironment& python);

/// A package, a dotted module name, or a path. Throws Error if there is no such thing.
Package named_package(const PythonEnvironment& python, const std::string& name);

/// The name that pip installed it under; empty for a source tree or a conda package.
std::string distribution_of(const Package& package);

/// Whether the name is that of a module for `import`, rather than of a library.
bool is_python_module(const std::string& path);

}  // namespace torch_arch_guard::doctor
