// This file holds Python's naming conventions for extension modules: their entry points and their
// file names.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/support/version.hpp"

namespace torch_arch_guard {

/// A module's entry point is one of these prefixes followed by the module's name. PyModExport_ is
/// new in Python 3.15.
constexpr std::string_view kInitEntry = "PyInit_";
constexpr std::string_view kExportEntry = "PyModExport_";
constexpr std::string_view kEntryPoints[] = {kInitEntry, kExportEntry};
/// This suffix is added to the name of the project's entry point when the guard's entry point
/// replaces it.
constexpr std::string_view kUnguarded = "_unguarded";

/// Returns the name of the module whose entry point is `symbol`, or an empty view for any other
/// symbol.
inline std::string_view module_of_entry_point(std::string_view symbol) {
  for (const std::string_view entry : kEntryPoints) {
    if (take_prefix(symbol, entry)) return symbol;
  }
  return {};
}

/// Returns the Python version in a module's file name, such as ops.cpython-311-x86_64-linux-gnu.so
/// or ops.cp311-win_amd64.pyd. Only that version imports the file.
inline std::optional<Version> python_of_module_name(std::string_view name) {
  for (const std::string_view marker : {".cpython-3", ".cp3"}) {
    std::string_view rest = after(name, marker);
    if (const std::optional<int> minor = take_number(rest)) return Version{3, *minor};
  }
  return std::nullopt;
}

/// Returns whether the file name is that of an importable extension module, and not of a plain
/// library.
inline bool is_python_module(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return python_of_module_name(name) || contains(name, ".abi3.") || ends_with(name, ".pyd");
}

}  // namespace torch_arch_guard
