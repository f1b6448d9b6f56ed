#pragma once

#include <chrono>

#include "cli/doctor/checks/finding.hpp"
#include "cli/doctor/environment/environment.hpp"

namespace torch_arch_guard::doctor {

/// Imports torch in a child process for each GPU, or for the CPU if there is none, and compares an
/// elementwise op, a matmul and a convolution with the CPU's. Returns what failing children
/// printed.
std::string run_smoke_test(const Environment& env, std::chrono::seconds limit, Findings& findings);

}  // namespace torch_arch_guard::doctor
