#pragma once

#include <set>

#include "runtime/arch/arch.hpp"

/// This header says which GPUs the result of a device link supports.
namespace torch_arch_guard {

/// Whether a fatbin holds LTO IR, which only the input of a device link does.
bool has_lto_ir(const Images& fatbin);

/// Whether a device link could have made `linked`, which holds only SASS, from the relocatable
/// fatbin `input`.
bool could_be_linked_from(const Images& linked, const Images& input);

/// A device link keeps only SASS. Its relocatable inputs stay in the file, and for any other GPU
/// the driver links them again from their PTX. Returns `linked` with the PTX that allows this.
Images with_ptx_of_inputs(Images linked, const std::set<Images>& inputs);

}  // namespace torch_arch_guard
