// This header declares the smoke test of `doctor --run`, which runs a few torch ops on each GPU.
#pragma once

#include <chrono>

#include "cli/doctor/checks/finding.hpp"
#include "cli/doctor/environment/environment.hpp"

namespace torch_arch_guard::doctor {

/// Imports torch in one child process per GPU, or on the CPU if there is no GPU. Each child runs an
/// elementwise op, a matmul and a convolution, and compares the results with the CPU's. Adds one
/// finding per device, and returns the output of the children that failed.
std::string run_smoke_test(const Environment& env, std::chrono::seconds limit, Findings& findings);

}  // namespace torch_arch_guard::doctor
