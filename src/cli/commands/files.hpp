#pragma once

#include "cli/commands/commands.hpp"
#include "cli/commands/output.hpp"
#include "cli/inspect/package_verdict.hpp"

/// What `inspect` and `check` both print.
namespace torch_arch_guard::cli {

/// Sets `errors`, `unread` and `false_tags`.
Json& add_problems(Json& json, const Inventory& inventory);

/// Prints the directory that several files share, and returns their paths without it.
Strings print_common_directory(const Inventory& inventory, Style style);
/// Unreadable files, for a bug report, and manifests and wheels' tags that are not true.
void print_problems(const Inventory& inventory, Style style);

Colour colour_of(Status status);

/// Whether they are an environment's, or so many that a table must sum them up.
bool wants_package_table(const std::vector<PackageFiles>& packages);
Cell package_cell(const PackageVerdict& verdict);
void print_package_legend(Style style);
/// In place of the files.
void print_files_hint(const Inventory& inventory);

}  // namespace torch_arch_guard::cli
