#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

/// Windows programs and libraries (PE), and the objects that they are linked from (COFF). All is
/// inline, so that one list of runtime sources serves every platform and a Linux module has none.
namespace torch_arch_guard {

constexpr std::string_view kPeMagic = "MZ";
constexpr std::uint64_t kCoffHeaderSize = 20;

inline bool is_coff_object(std::string_view header) {
  // x86-64 or ARM64, and no optional header.
  return header.size() >= kCoffHeaderSize && field(header, 16, 2) == 0 &&
         (field(header, 0, 2) == 0x8664 || field(header, 0, 2) == 0xAA64);
}

inline std::uint64_t coff_header_offset(Source& file) {
  if (is_coff_object(file.peek(0, kCoffHeaderSize))) return 0;
  const std::uint64_t signature_at = field(file.read(0, 64, "the DOS header"), 60, 4);
  if (field(file.read(signature_at, 4, "the PE header"), 0, 4) != 0x4550) {
    fail({"is corrupt or not a Windows binary: it has no PE signature"});
  }
  return signature_at + 4;
}

/// The linker cuts names to eight characters.
inline SectionRole pe_role(std::string_view name, std::uint64_t flags) {
  constexpr std::uint64_t kInitializedData = 0x40;
  if (name == ".nv_fatb") return SectionRole::kFatbins;
  if (name == "__nv_rel") return SectionRole::kRelocatableFatbins;
  if (name == ".torch_a") return SectionRole::kManifest;
  return (flags & kInitializedData) != 0 ? SectionRole::kData : SectionRole::kOther;
}

inline Sections pe_sections(Source& file) {
  constexpr std::uint64_t kRowSize = 40;
  const std::uint64_t header_at = coff_header_offset(file);
  const std::string_view header = file.read(header_at, kCoffHeaderSize, "the PE header");
  const std::uint64_t table_at = header_at + kCoffHeaderSize + field(header, 16, 2);
  const std::string_view table =
      file.read(table_at, field(header, 2, 2) * kRowSize, "the section table");
  Sections sections;
  for (std::size_t at = 0; at < table.size(); at += kRowSize) {
    const std::string_view row = table.substr(at);
    Section section;
    section.role = pe_role(string_at(row.substr(0, 8), 0), field(row, 36, 4));
    section.address = static_cast<std::uint32_t>(field(row, 12, 4));
    section.offset = field(row, 20, 4);
    section.size = field(row, 16, 4);
    if (section.offset == 0) continue;  // uninitialised data
    file.require(section.offset, section.size, "a section");
    // On disk a section is padded. Objects leave the unpadded size at zero.
    if (field(row, 8, 4) != 0) section.size = std::min(section.size, field(row, 8, 4));
    sections.push_back(section);
  }
  return sections;
}

}  // namespace torch_arch_guard
