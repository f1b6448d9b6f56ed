// This file writes the messages that explain a target's plan to the user. It does no I/O.
#pragma once

#include "helper/configure/build_settings.hpp"

namespace torch_arch_guard {

/// Adds to `settings` the summary lines and the warnings that describe `plan`.
void describe_choices(const TargetRequest& request, const Plan& plan, bool links_torch,
                      BuildSettings& settings);

}  // namespace torch_arch_guard
