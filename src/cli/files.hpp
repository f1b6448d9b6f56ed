#pragma once

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "inspect/contents.hpp"
#include "inspect/file_verdict.hpp"

/// What `inspect` and `check` share.
namespace torch_arch_guard::cli {

/// Reads every input, and prints a line on standard error for each that is unreadable.
Inventory read_inputs(const Inputs& inputs, ReadOptions options);
Json errors_json(const Inventory& inventory);

/// Prints the folder that several files share, and returns their paths without it.
Strings print_common_folder(const Inventory& inventory, Style style);
/// Unreadable files, for a bug report, and manifests that disagree with their fatbins.
void print_problems(const Inventory& inventory, Style style);

Colour colour_of(Status status);

}  // namespace torch_arch_guard::cli
