// This header reads the files and packages that the user gives to `inspect` and `check`.

#pragma once

#include "cli/commands/commands.hpp"
#include "cli/inspect/inventory.hpp"

namespace torch_arch_guard::cli {

/// Reads every input into an inventory, and reports damaged and skipped files on standard error.
Inventory read_inputs(const Inputs& inputs, ReadOptions options);

}  // namespace torch_arch_guard::cli
