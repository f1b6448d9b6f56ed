// This header decides whether the local host's Python applies to the target machine that the advice
// is for. It does no I/O.

#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/advice/advise.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {

/// LocalHost stores the platform of the computer on which `advise` runs.
struct LocalHost {
  Platform platform = kThisPlatform;
  bool is_mac = kOnMac;
};

/// PythonOptions stores what the options of `advise` say about the target machine's Python.
struct PythonOptions {
  Platform platform = kThisPlatform;    ///< the target machine's platform
  bool names_program = false;           ///< whether the user gave --python
  std::optional<Version> version = {};  ///< the value of --python-version
};

/// Returns the Python to advise for: one of the version in --python-version if that was given, and
/// otherwise the local Python, if any. `local_python` is not called on a Mac, or if --os names
/// another platform, and in those cases --python throws Error. With --python-version, the local
/// Python only supplies `constraints.default_cpu`.
std::optional<PythonEnvironment> python_to_advise_for(
    const LocalHost& local_host, const PythonOptions& options,
    const std::function<std::optional<PythonEnvironment>()>& local_python,
    Constraints& constraints);

}  // namespace torch_arch_guard
