#pragma once

#include <string>

#include "runtime/support/text.hpp"

/// Without build isolation, uv installs a project's requirements before it builds the project, so
/// no hook in the build comes early enough to save the user's torch. `run` looks ahead instead.
namespace torch_arch_guard::run {

/// Why the command must not run, with the fix. Empty unless it is uv's own, installs a local torch
/// extension without isolation, and replaces torch in a dry run.
std::string refusal_of_uv_command(const Strings& command);

}  // namespace torch_arch_guard::run
