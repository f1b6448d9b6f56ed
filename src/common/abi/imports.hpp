// This file reads what an ELF or PE library needs from other libraries.
#pragma once

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

/// Imports stores the symbols, libraries and symbol versions that a library needs in order to load.
struct Imports {
  Strings symbols;  ///< the imported symbols, without weak references
  /// The needed libraries. For an ELF file that imports no Python symbol, only those from which it
  /// needs a symbol version are listed.
  Strings libraries;
  Strings versions;  ///< the needed symbol versions, such as GLIBC_2.34
};

/// Reads the imports of an ELF or PE file. Throws Error if the file is damaged.
Imports read_imports(Source& file, const Sections& sections);

}  // namespace torch_arch_guard
