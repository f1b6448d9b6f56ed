// Begins, runs and summarises a session, which is the life of one command under `run`, or of a
// Python process that has called `enable()`.
#pragma once

#include <string>

#include "cli/run/activate_hooks.hpp"

namespace torch_arch_guard::run {

/// Creates a session's directory, and returns the variables to set, of which the first names that
/// directory. `piped` holds the contents of machine files that came from a pipe. A pipe can be read
/// only once, so they are saved in the directory, and their paths are added to `options`. Throws
/// Error if the session cannot begin.
Variables begin_session(Options& options, const Strings& piped, const Strings& command);

/// Returns the summary of what a session has built since the previous call. `enable()` prints it.
std::string summary_of(const std::string& session);

/// Runs the command, checks what it has built and installed, prints the summary, and ends this
/// process. This function exists only on Linux.
[[noreturn]] void run_session(const Strings& command, const Variables& variables,
                              const Options& options);

/// Returns the reason why pip must not install the torch `version`, which `source` requires, or an
/// empty string if it may. pip is refused if the session has built modules that depend on the
/// present torch, which is in the directory `torch`.
std::string refusal_to_replace(const std::string& torch, const std::string& version,
                               const std::string& source);

}  // namespace torch_arch_guard::run
