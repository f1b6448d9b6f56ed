// This header finds all GPU code in the files, archives and directories that the user names.

#pragma once

#include <string>

#include "cli/inspect/contents.hpp"

namespace torch_arch_guard {

/// Adds the file at `path`, or every file with GPU code in the archive or directory at `path`, to
/// `inventory`. An input that certainly has no GPU code is added as one empty entry. Damaged files
/// are added to `inventory.errors`, and no exception is thrown for them.
void take_inventory(const std::string& path, const ReadOptions& options, Inventory& inventory);
/// Adds the contents of an already open file to `inventory`, under the name `path`.
void take_inventory(Source& file, const std::string& path, const ReadOptions& options,
                    Inventory& inventory);

/// Adds the GPU code in several files and directories to `inventory`, as one input called `name`. A
/// Python package is such an input.
void take_inventory(const std::string& name, const Strings& paths, const ReadOptions& options,
                    Inventory& inventory);

}  // namespace torch_arch_guard
