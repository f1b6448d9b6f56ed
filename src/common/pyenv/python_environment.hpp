// This file queries a Python interpreter for its version, its paths and the packages installed for
// it.
#pragma once

#include <optional>
#include <string>

#include "common/pyenv/installed.hpp"
#include "common/pyenv/python.hpp"
#include "runtime/support/version.hpp"

namespace torch_arch_guard {

/// PythonEnvironment stores what a Python interpreter reports about itself. No third-party package
/// is imported to find this out.
struct PythonEnvironment {
  std::string executable;
  Version version;
  std::string prefix;
  std::string cpu;  ///< the CPU architecture, such as "x86_64" or "aarch64"
  std::optional<Version> glibc;
  Strings path;       ///< sys.path without the standard library
  Strings editables;  ///< the paths of packages that editable installs map from elsewhere
  std::string torch;  ///< the torch package's directory; empty if it is not installed
  Installed installed = {};

  bool has_conda_torch() const {
    return !torch.empty() && installed.installer_of("torch") == Installer::kConda;
  }
  /// Returns whether torch came from conda-forge. A torch from conda's pytorch channel is
  /// recognised by the package pytorch-mutex, which it depends on.
  bool has_conda_forge_torch() const {
    return has_conda_torch() && installed.conda_packages.count("pytorch-mutex") == 0;
  }
};

/// Queries the interpreter `python`, or the first one on PATH if `python` is empty. Throws Error
/// unless it is a working Python 3.
PythonEnvironment query_python(const std::string& python, Variables variables = Variables::kUsed);

}  // namespace torch_arch_guard
