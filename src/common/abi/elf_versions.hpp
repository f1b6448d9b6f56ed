#pragma once

#include <string>
#include <vector>

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

/// The symbol versions of an ELF file, such as GLIBC_2.34. These throw Error if it is damaged.
namespace torch_arch_guard {

struct NeededVersion {
  std::string library;
  std::string version;
};

/// Weak ones are left out.
std::vector<NeededVersion> elf_needed_versions(Source& file, const Sections& sections);
Strings elf_defined_versions(Source& file, const Sections& sections);

}  // namespace torch_arch_guard
