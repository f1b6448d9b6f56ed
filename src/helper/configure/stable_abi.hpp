// This file implements the option STABLE_ABI, which builds one module that works with later
// versions of torch and Python. It does no I/O.
#pragma once

#include "helper/configure/build_settings.hpp"

namespace torch_arch_guard {

/// Adds the definitions that restrict a target to the stable ABIs, and records the oldest supported
/// versions in `manifest`, whose torch and nvcc must already be set. Throws Error if the requested
/// version is invalid, conflicts with the project's macro or is newer than the installed torch.
void apply_stable_abi(const TargetRequest& request, Manifest& manifest, BuildSettings& settings);

}  // namespace torch_arch_guard
