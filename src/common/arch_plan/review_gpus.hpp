#pragma once

#include "common/arch_plan/plan.hpp"

/// How planned code fares on the GPUs here.
namespace torch_arch_guard {

/// Under any driver.
bool has_code_for(const Images& images, Arch gpu);
/// Adds SASS where the driver could not compile the PTX, and a notice for each GPU left unserved.
void review_gpus(Plan& plan, const Machine& machine, const Toolkit& toolkit, Arch minimum);

}  // namespace torch_arch_guard
