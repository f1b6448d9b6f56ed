// This header finds the GPUs that are on the PCI bus but that no driver lists.

#pragma once

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// Adds the GPUs on the PCI bus to `machine` if it has no visible GPU, so that `advise` can still
/// help. A driver does not list a GPU that it no longer supports, and a new machine may have no
/// driver.
void add_unlisted_gpus(Machine& machine);

}  // namespace torch_arch_guard
