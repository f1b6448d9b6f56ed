// Answers the request "prepare", which tells a build script under `run` all that it needs at once.
// The reply has the toolchain, the preliminary plan, and the changes to make to the environment.
#pragma once

#include "helper/configure/request.hpp"
#include "runtime/support/json.hpp"

namespace torch_arch_guard {

/// Returns the reply to the request "detect", with the fields that only `run` needs added to it.
Json prepare_build(DetectionRequest request);

}  // namespace torch_arch_guard
