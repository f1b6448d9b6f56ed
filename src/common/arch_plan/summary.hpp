#pragma once

#include <string>
#include <string_view>

#include "common/arch_plan/plan.hpp"

/// The few lines that a configure prints.
namespace torch_arch_guard {

std::string summary_line(std::string_view label, std::string_view text);
/// GPUs, driver, nvcc and torch.
Strings describe_setting(const Machine& machine, const Toolkit& toolkit, const Libtorch* torch);
/// The archs, why, and any notices.
Strings describe_plan(const Plan& plan);

}  // namespace torch_arch_guard
