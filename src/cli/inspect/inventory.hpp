#pragma once

#include <string>

#include "cli/inspect/contents.hpp"

namespace torch_arch_guard {

/// Adds a file, or everything with device code in an archive or a directory, to `inventory`. One
/// that surely has none is added as one empty entry. Damage is added too, and never thrown.
void take_inventory(const std::string& path, const ReadOptions& options, Inventory& inventory);
void take_inventory(Source& file, const std::string& path, const ReadOptions& options,
                    Inventory& inventory);

/// The same for files and directories that belong together under one name, such as a Python
/// package.
void take_inventory(const std::string& name, const Strings& paths, const ReadOptions& options,
                    Inventory& inventory);

}  // namespace torch_arch_guard
