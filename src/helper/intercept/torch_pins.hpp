#pragma once

#include "helper/configure/request.hpp"

/// Stops a build under `run` whose installer would go on to replace the torch that it builds for.
namespace torch_arch_guard {

/// Throws Error, with the fix, if that would happen. The installer has changed nothing yet.
/// `is_for_metadata` says that it is still resolving, and has only asked for the requirements.
void require_torch_to_stay(const Caller& caller, bool is_for_metadata);

}  // namespace torch_arch_guard
