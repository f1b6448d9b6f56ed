// This file stops a build under `run` if the installer would afterwards replace the torch that the
// module is being built for.
#pragma once

#include "helper/configure/request.hpp"

namespace torch_arch_guard {

/// Throws Error, with the fix, if pip or uv is about to replace the caller's torch. At this point
/// the installer has not changed the environment. `is_for_metadata` is true if the installer is
/// still resolving dependencies, and has asked the project only for its requirements.
void require_torch_to_stay(const Caller& caller, bool is_for_metadata);

}  // namespace torch_arch_guard
