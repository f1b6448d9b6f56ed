// This file examines the uv process that started this build, to find the environment that uv
// installs into. uv builds in a fresh environment, from which the target environment cannot be
// seen.
#pragma once

#include <optional>
#include <string>

#include "common/pyenv/uv_command.hpp"
#include "common/util/ancestors.hpp"
#include "common/util/process.hpp"

namespace torch_arch_guard {

/// RunningUv stores the uv process that started this build, and its parsed command line.
struct RunningUv {
  Ancestor process;
  UvCommand command;

  /// Returns the directory against which uv resolves relative paths.
  std::string directory() const;
  /// Runs the same uv program with other arguments, in uv's working directory and with uv's
  /// environment variables. `extra_variables` has further variables, each as NAME=value.
  std::optional<os::Finished> run(const Strings& arguments,
                                  const Strings& extra_variables = {}) const;
};

/// Returns the nearest installer among this process's ancestors if that is uv, and otherwise
/// nothing.
std::optional<RunningUv> running_uv();

/// Returns the Python of the environment that uv installs into, or an empty string if it cannot be
/// determined. `build_python` is the Python of the temporary build environment, which uv created
/// from the target's Python.
std::string uv_target_python(const RunningUv& uv, const std::string& build_python);

}  // namespace torch_arch_guard
