// Uses a dry run to check in advance whether a uv command would replace the user's torch. Without
// build isolation, uv installs a project's requirements before it builds the project, so a hook in
// the build would come too late.
#pragma once

#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard::run {

/// Returns the reason why `command` must not run, with the fix, or an empty string if it may run. A
/// command is refused only if it runs uv to install a local torch extension without build
/// isolation, and a dry run shows that it would replace torch.
std::string refusal_of_uv_command(const Strings& command);

}  // namespace torch_arch_guard::run
