// This file answers the request "plan", which asks how to build one target.
#pragma once

#include "helper/configure/build_settings.hpp"

namespace torch_arch_guard {

/// Reads torch, the toolkit and the linked files, computes the target's build settings, and writes
/// its generated sources. Throws Error, with the fix, if no useful build is possible.
BuildSettings plan_target(const TargetRequest& request);

}  // namespace torch_arch_guard
