#pragma once

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// A driver lists no GPU that it has dropped, and a new machine has no driver. Where this machine
/// shows none, those on its PCI bus are the ones to advise for.
void add_unlisted_gpus(Machine& machine);

}  // namespace torch_arch_guard
