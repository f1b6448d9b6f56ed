// This file does the extra work that `run` needs once a module's build settings are known: it stops
// an installer from replacing torch, and records the module for the summary of `run`.
#pragma once

#include "helper/configure/build_settings.hpp"

namespace torch_arch_guard {

/// Records a module and its build settings for the summary of `run`. Throws Error if the installer
/// that started the build would go on to replace the torch that the module is built for.
void record_planned_module(const TargetRequest& request, const BuildSettings& settings);

}  // namespace torch_arch_guard
