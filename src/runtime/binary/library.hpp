#pragma once

#include <string>
#include <string_view>

#include "runtime/binary/elf.hpp"
#include "runtime/binary/pe.hpp"
#include "runtime/support/platform.hpp"

/// Shared libraries, whichever platform they are for.
namespace torch_arch_guard {

/// How a platform names and lays out its libraries. A module refers only to its own platform's.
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

inline Platform platform_of(Source& file) {
  return file.peek(0, kPeMagic.size()) == kPeMagic ? Platform::kWindows : Platform::kLinux;
}

/// False only for a readable file of this platform without a fatbin section.
bool may_hold_fatbins(const std::string& path);

}  // namespace torch_arch_guard
