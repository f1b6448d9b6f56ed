#pragma once

#include <vector>

#include "common/arch_plan/plan.hpp"

namespace torch_arch_guard {

/// The toolkits for which a plan exists, best first: those whose output runs natively here, then
/// those with the fewest notices, then those of torch's own CUDA version, then in the order given.
std::vector<Toolkit> usable_toolkits(const std::vector<Toolkit>& installed, const Request& request,
                                     const Machine& machine, const Libtorch* torch);

}  // namespace torch_arch_guard
