// This header formats the summary that a build prints when it is configured.

#pragma once

#include <string>
#include <string_view>

#include "common/arch_plan/plan.hpp"

namespace torch_arch_guard {

/// Returns one indented line of the summary, with `label` in its left column.
std::string summary_line(std::string_view label, std::string_view text);
/// Returns the summary lines that name the GPUs, the driver, nvcc and torch.
Strings describe_setting(const Machine& machine, const Toolkit& toolkit, const Libtorch* torch);
/// Returns the summary lines that give the archs of `plan`, the reason for them, and any notices.
Strings describe_plan(const Plan& plan);

}  // namespace torch_arch_guard
