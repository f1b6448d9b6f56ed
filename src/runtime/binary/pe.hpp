// This file reads the sections of Windows programs and libraries (PE) and of object files (COFF).
// Every function is inline, so that all platforms can compile the same list of runtime sources and
// a Linux module contains none of this code.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "runtime/binary/pe_layout.hpp"
#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

constexpr std::string_view kPeMagic = "MZ";

inline bool is_coff_object(std::string_view header) {
  return header.size() >= pe::kHeaderBytes && field(header, pe::kOptionalHeaderSize) == 0 &&
         (field(header, pe::kMachine) == pe::kAmd64 || field(header, pe::kMachine) == pe::kArm64);
}

/// Returns whether `header` starts an object file in the extended COFF format that /bigobj and
/// -mbig-obj write.
inline bool is_big_object(std::string_view header) {
  return header.size() >= pe::kBigHeaderBytes && field(header, pe::kMachine) == 0 &&
         starts_with(header.substr(pe::kBigClassAt), pe::kBigClass);
}

inline std::uint64_t coff_header_offset(Source& file) {
  if (is_coff_object(file.peek(0, pe::kHeaderBytes))) return 0;
  const std::uint64_t signature_at =
      field(file.read(0, pe::kDosHeaderBytes, "the DOS header"), pe::kSignatureOffset);
  const std::string_view signature = file.read(signature_at, pe::kSignature.width, "the PE header");
  if (field(signature, pe::kSignature) != pe::kPeSignature) {
    fail({"is corrupt or not a Windows binary: it has no PE signature"});
  }
  return signature_at + pe::kSignature.width;
}

/// Classifies a section by its name and flags. The linker truncates names to eight characters.
inline SectionRole pe_role(std::string_view name, std::uint64_t flags) {
  if (name == ".nv_fatb") return SectionRole::kFatbins;
  if (name == "__nv_rel") return SectionRole::kRelocatableFatbins;
  if (name == ".torch_a") return SectionRole::kManifest;
  return (flags & pe::kInitializedData) != 0 ? SectionRole::kData : SectionRole::kOther;
}

inline std::string_view pe_section_table(Source& file) {
  const auto table = [&](std::uint64_t at, std::uint64_t count) {
    return file.read(at, count * pe::kSectionBytes, "the section table");
  };
  if (const std::string_view big = file.peek(0, pe::kBigHeaderBytes); is_big_object(big)) {
    return table(pe::kBigHeaderBytes, field(big, pe::kBigSectionCount));
  }
  const std::uint64_t header_at = coff_header_offset(file);
  const std::string_view header = file.read(header_at, pe::kHeaderBytes, "the PE header");
  return table(header_at + pe::kHeaderBytes + field(header, pe::kOptionalHeaderSize),
               field(header, pe::kSectionCount));
}

inline Sections pe_sections(Source& file) {
  const std::string_view table = pe_section_table(file);
  Sections sections;
  for (std::size_t at = 0; at < table.size(); at += pe::kSectionBytes) {
    const std::string_view row = table.substr(at);
    Section section;
    section.role =
        pe_role(string_at(row.substr(0, pe::kSectionNameBytes), 0), field(row, pe::kSectionFlags));
    section.address = static_cast<std::uint32_t>(field(row, pe::kSectionAddress));
    section.offset = field(row, pe::kSectionOffset);
    section.size = field(row, pe::kSectionSize);
    // The section is uninitialised data, which has no bytes in the file.
    if (section.offset == 0) continue;
    file.require(section.offset, section.size, "a section");
    // A section is padded on disk, so the unpadded size is used if there is one. Object files leave
    // that field at zero.
    const std::uint64_t unpadded = field(row, pe::kSectionUnpaddedSize);
    if (unpadded != 0) section.size = std::min(section.size, unpadded);
    sections.push_back(section);
  }
  return sections;
}

}  // namespace torch_arch_guard
