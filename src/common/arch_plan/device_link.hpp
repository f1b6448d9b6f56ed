// This header works out which GPUs the result of an nvcc device link supports.

#pragma once

#include <set>

#include "runtime/arch/arch.hpp"

namespace torch_arch_guard {

/// Returns whether a fatbin holds LTO IR. Only the input of a device link does.
bool has_lto_ir(const Images& fatbin);

/// Returns whether a device link could have made the SASS-only fatbin `linked` from the relocatable
/// fatbin `input`.
bool could_be_linked_from(const Images& linked, const Images& input);

/// Returns `linked` plus the PTX of the relocatable `inputs` that it was made from. A device link
/// outputs only SASS, but its inputs stay in the file, and on any other GPU the driver links them
/// again from their PTX.
Images with_ptx_of_inputs(Images linked, const std::set<Images>& inputs);

}  // namespace torch_arch_guard
