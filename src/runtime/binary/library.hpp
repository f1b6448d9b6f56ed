// This file hides the differences between Linux and Windows shared libraries: their file names and
// their section tables.
#pragma once

#include <string>
#include <string_view>

#include "runtime/binary/elf.hpp"
#include "runtime/binary/pe.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {

/// LibraryFormat stores how a platform names its shared libraries, and the function that reads
/// their sections. A guarded module refers only to the format of the platform that it is built for.
struct LibraryFormat {
  std::string_view prefix;
  std::string_view suffix;
  Sections (*sections)(Source& file);

  std::string file_name(std::string_view name) const { return concat({prefix, name, suffix}); }
};

constexpr LibraryFormat library_format(Platform platform) {
  if (platform == Platform::kWindows) return {"", ".dll", pe_sections};
  return {"lib", ".so", elf_sections};
}
constexpr LibraryFormat kNativeLibraries = library_format(kThisPlatform);

/// Returns the platform that a binary is for: Windows if it is a PE file, and otherwise Linux.
inline Platform platform_of(Source& file) {
  return file.peek(0, kPeMagic.size()) == kPeMagic ? Platform::kWindows : Platform::kLinux;
}

/// Returns false only if the file is a readable binary for this platform and has no fatbin section.
bool may_hold_fatbins(const std::string& path);

}  // namespace torch_arch_guard
