#pragma once

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

/// What a Windows program or library takes and offers. All throw Error if it is damaged.
namespace torch_arch_guard {

/// The names of the DLLs that it imports from, in lower case.
Strings pe_imported_libraries(Source& file, const Sections& sections);
/// What a 64-bit file imports by name, from all of those.
Strings pe_imported_names(Source& file, const Sections& sections);
Strings pe_exported_names(Source& file, const Sections& sections);

}  // namespace torch_arch_guard
