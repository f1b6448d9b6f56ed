#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/pyenv/uv_command.hpp"
#include "common/run_session/variables.hpp"
#include "runtime/support/text.hpp"

/// Chooses the variables by which `run` gets into a command and its child processes.
namespace torch_arch_guard::run {

struct Options {
  std::string arch;
  Strings machine_files;
  std::string users_list;  ///< the user's TORCH_CUDA_ARCH_LIST
};

using session::Variables;

/// The TORCH_CUDA_ARCH_LIST among the command's own words, as after `env`; else the present one.
std::string users_arch_list(const Strings& command);

/// What to set, given the present variables. `prefix` is where we are installed. Throws Error if a
/// part of the installation is missing, or lies where a search path cannot name it.
Variables variables_for(const std::string& session, const Options& options,
                        const std::string& prefix, const Strings& command);

/// Empty unless the command's program, past any `env`, `timeout` or the like, is uv.
std::optional<UvCommand> uv_command_in(const Strings& command);

/// The command itself, with the helper in front of it if its program is cmake, and with our
/// directory in any PYTHONPATH that it sets.
Strings with_hooks(Strings command, const std::string& prefix);

}  // namespace torch_arch_guard::run
