#pragma once

#include <string>

#include "cli/run/entry.hpp"

/// A session is the life of one command under `run`, or of a process that called `enable()`.
namespace torch_arch_guard::run {

/// The session's directory is the first value. `piped` holds the texts of machine files that can be
/// read only once, where every build must read them; their copies are added to `wishes`. Throws
/// Error if no session can begin.
Variables begin_session(Options& options, const Strings& piped, const Strings& command);

/// What has been built since this was last asked, for `enable()`.
std::string summary_of(const std::string& session);

/// Runs the command, checks what it leaves, prints the summary, and ends this process. Linux only.
[[noreturn]] void run_session(const Strings& command, const Variables& variables,
                              const Options& options);

/// Why pip must not install this torch: the session has built modules for the one in the directory
/// `torch`. Empty if it may.
std::string refusal_to_replace(const std::string& torch, const std::string& version,
                               const std::string& source);

}  // namespace torch_arch_guard::run
