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

/// Returns the Python to advise for, if any. `local_python` is called only if the local host could
/// be the target machine. If --python-version then overrides the local Python, that Python's CPU
/// architecture becomes the default in `constraints`. Throws Error if --python was given but the
/// local host cannot be the target machine.
std::optional<PythonEnvironment> python_to_advise_for(
    const LocalHost& local_host, const PythonOptions& options,
    const std::function<std::optional<PythonEnvironment>()>& local_python,
    Constraints& constraints);

}  // namespace torch_arch_guard
