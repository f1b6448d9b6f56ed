#pragma once

#include <optional>
#include <string_view>

#include "runtime/support/version.hpp"

namespace torch_arch_guard {

/// A module's entry point is one of these, followed by its name. The second is Python 3.15's.
constexpr std::string_view kInitEntry = "PyInit_";
constexpr std::string_view kExportEntry = "PyModExport_";
constexpr std::string_view kEntryPoints[] = {kInitEntry, kExportEntry};
/// What the project's own entry point gets behind its name, when the guard's takes its place.
constexpr std::string_view kUnguarded = "_unguarded";

/// The module that a symbol is the entry point of; empty for any other symbol.
inline std::string_view module_of_entry_point(std::string_view symbol) {
  for (const std::string_view entry : kEntryPoints) {
    if (take_prefix(symbol, entry)) return symbol;
  }
  return {};
}

/// The one Python that imports ops.cpython-311-x86_64-linux-gnu.so or ops.cp311-win_amd64.pyd.
inline std::optional<Version> python_of_module_name(std::string_view name) {
  for (const std::string_view marker : {".cpython-3", ".cp3"}) {
    std::string_view rest = after(name, marker);
    if (const std::optional<int> minor = take_number(rest)) return Version{3, *minor};
  }
  return std::nullopt;
}

/// Whether the file's name is that of a module for `import`, rather than of a library.
inline bool is_python_module(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return python_of_module_name(name) || contains(name, ".abi3.") || ends_with(name, ".pyd");
}

}  // namespace torch_arch_guard
