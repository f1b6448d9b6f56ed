#pragma once

#include "helper/configure/build_settings.hpp"

namespace torch_arch_guard {

/// Adds the definitions that confine a target to the stable ABIs, and their oldest releases to its
/// manifest, which names torch and nvcc already. Throws Error if that cannot be had. No I/O.
void keep_to_stable_abi(const TargetRequest& request, Manifest& manifest, BuildSettings& settings);

}  // namespace torch_arch_guard
