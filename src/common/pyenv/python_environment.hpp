#pragma once

#include <optional>
#include <string>

#include "common/pyenv/installed.hpp"
#include "common/pyenv/python.hpp"
#include "runtime/support/version.hpp"

namespace torch_arch_guard {

/// What a Python says about itself. No package is imported to find out.
struct PythonEnvironment {
  std::string executable;
  Version version;
  std::string prefix;
  std::string cpu;  ///< "x86_64" or "aarch64"
  std::optional<Version> glibc;
  Strings path;       ///< sys.path, less the standard library
  Strings editables;  ///< packages that an editable install maps from elsewhere
  std::string torch;  ///< the package's directory; empty if it is not installed
  Installed installed = {};

  bool has_condas_torch() const {
    return !torch.empty() && installed.installer_of("torch") == Installer::kConda;
  }
  /// As opposed to that of the pytorch channel, which brings this marker.
  bool has_forges_torch() const {
    return has_condas_torch() && installed.conda_packages.count("pytorch-mutex") == 0;
  }
};

/// `python` may be empty, for the one on PATH. Throws Error unless it is a working Python 3.
PythonEnvironment query_python(const std::string& python, Variables variables = Variables::kHeeded);

}  // namespace torch_arch_guard
