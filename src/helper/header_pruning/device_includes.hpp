// This file detects headers that only nvcc's device passes include. It does no I/O.
#pragma once

#include "helper/header_pruning/selection.hpp"

namespace torch_arch_guard::pruning {

/// Returns whether an `#if` that depends on `__CUDA_ARCH__` may include a header that the host pass
/// did not read, other than a header of torch or CUDA. Pruning is then unsafe, because it is
/// unknown what that header needs.
bool has_unseen_device_header(const TranslationUnit& unit, const ReadFile& read);

}  // namespace torch_arch_guard::pruning
