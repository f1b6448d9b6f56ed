#pragma once

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

/// What a library asks the loader for.
struct Imports {
  Strings symbols;    ///< without weak ones
  Strings libraries;  ///< of an ELF file without Python's symbols, those that it needs versions of
  Strings versions;   ///< such as GLIBC_2.34
};

/// For an ELF or PE file. Throws Error if it is damaged.
Imports read_imports(Source& file, const Sections& sections);

}  // namespace torch_arch_guard
