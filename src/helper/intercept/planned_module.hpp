// Does what `run` adds to the planning of a module: it protects torch, and notes the module.
#pragma once

#include "helper/configure/build_settings.hpp"

namespace torch_arch_guard {

/// Notes a planned module for the summary of `run`. Throws Error if the installer that started the
/// build would go on to replace the torch that the module is built for.
void record_planned_module(const TargetRequest& request, const BuildSettings& settings);

}  // namespace torch_arch_guard
