#pragma once

#include "helper/configure/build_settings.hpp"

namespace torch_arch_guard {

/// Adds to a recipe all that it says about its plan: the summary, and the warnings. No I/O.
void describe_choices(const TargetRequest& request, const Plan& plan, bool links_torch,
                      BuildSettings& settings);

}  // namespace torch_arch_guard
