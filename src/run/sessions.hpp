#pragma once

#include <string>

#include "run/variables.hpp"

/// The life of a session, which `run` and the Python package's `enable()` both lead.
namespace torch_arch_guard::run {

/// The session's folder is the first value. `piped` holds the texts of machine files that can be
/// read only once, where every build must read them. Throws Error if no session can begin.
Variables begin_session(Wishes wishes, const Strings& piped, const Strings& command);
/// Takes its notes. `failed` says that the command did.
std::string summary_of(const std::string& session, bool failed);
void end_session(const std::string& session);

}  // namespace torch_arch_guard::run
