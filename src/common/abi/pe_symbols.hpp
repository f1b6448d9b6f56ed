// This file reads the imports and exports of a Windows program or library. Its functions throw
// Error if the file is damaged.
#pragma once

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

/// Returns the names of the DLLs that the file imports from, in lower case.
Strings pe_imported_libraries(Source& file, const Sections& sections);
/// Returns the symbols that a 64-bit file imports by name, from all DLLs.
Strings pe_imported_names(Source& file, const Sections& sections);
Strings pe_exported_names(Source& file, const Sections& sections);

}  // namespace torch_arch_guard
