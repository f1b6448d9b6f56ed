// This header checks that a plan's code will run on the machine's GPUs.

#pragma once

#include "common/arch_plan/plan.hpp"

namespace torch_arch_guard {

/// Returns whether `images` has code that runs on `gpu`, given a new enough driver.
bool has_code_for(const Images& images, Arch gpu);
/// Adds SASS to `plan` for each GPU whose driver could not compile the PTX in `plan`, and a notice
/// for each GPU that `plan` still does not support. GPUs below `minimum` are skipped. Throws Error
/// if the toolkit cannot build the SASS that is needed.
void review_gpus(Plan& plan, const Machine& machine, const Toolkit& toolkit, Arch minimum);

}  // namespace torch_arch_guard
