#pragma once

#include "helper/header_pruning/selection.hpp"

/// This file finds the headers that only nvcc's passes for the device include. It does no I/O.
namespace torch_arch_guard::lean {

/// Whether a condition on `__CUDA_ARCH__` may include a header that the unit lacks, and that is
/// neither torch's nor CUDA's. What such a header needs is unknown.
bool has_unseen_device_header(const Unit& unit, const ReadFile& read);

}  // namespace torch_arch_guard::lean
