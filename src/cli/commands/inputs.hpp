#pragma once

#include "cli/commands/commands.hpp"
#include "cli/inspect/inventory.hpp"

namespace torch_arch_guard::cli {

/// Reads every input, and prints a line on standard error for what is unreadable or unread.
Inventory read_inputs(const Inputs& inputs, ReadOptions options);

}  // namespace torch_arch_guard::cli
