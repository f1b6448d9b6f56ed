// This file reads the symbol versions of an ELF file, such as GLIBC_2.34. Its functions throw Error
// if the file is damaged.
#pragma once

#include <string>
#include <vector>

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

/// NeededVersion stores one symbol version that a file needs, and the library that must define it.
struct NeededVersion {
  std::string library;
  std::string version;
};

/// Returns the symbol versions that the file needs from other libraries, leaving out weak
/// requirements.
std::vector<NeededVersion> elf_needed_versions(Source& file, const Sections& sections);
Strings elf_defined_versions(Source& file, const Sections& sections);

}  // namespace torch_arch_guard
