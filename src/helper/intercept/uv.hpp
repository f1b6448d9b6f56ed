#pragma once

#include <optional>
#include <string>

#include "common/pyenv/uv_command.hpp"
#include "common/util/ancestors.hpp"
#include "common/util/process.hpp"

/// Examines the uv that started this build. uv builds in a fresh environment, from which the one
/// that it installs into cannot be seen.
namespace torch_arch_guard {

struct RunningUv {
  Ancestor process;
  UvCommand command;

  /// The directory against which it resolves relative paths.
  std::string directory() const;
  /// Runs another command of the same uv, in that directory and with its variables and `more`.
  std::optional<os::Finished> run(const Strings& arguments, const Strings& more = {}) const;
};

/// Empty unless the nearest installer above this process is uv.
std::optional<RunningUv> running_uv();

/// The Python of the environment that it installs into; empty if nothing tells. `build_python` is
/// the build's own, which uv made from that one.
std::string python_of(const RunningUv& uv, const std::string& build_python);

}  // namespace torch_arch_guard
