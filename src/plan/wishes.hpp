#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace torch_arch_guard {

/// TORCH_CUDA_ARCH_LIST, then CUDAARCHS.
std::vector<Wish> wishes_from_environment();

}  // namespace torch_arch_guard
