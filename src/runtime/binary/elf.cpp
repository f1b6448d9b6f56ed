#include "runtime/binary/elf.hpp"

#include <string>

namespace torch_arch_guard {
namespace {

constexpr std::uint64_t kElfHeaderSize = 64;
constexpr std::uint64_t kElfSectionSize = 64;
constexpr std::uint32_t kElfProgramBits = 1;
constexpr std::uint32_t kElfDynamic = 6;
constexpr std::uint32_t kElfNoBits = 8;

SectionRole elf_role(std::string_view name, std::uint32_t type, std::uint64_t flags) {
  constexpr std::uint64_t kAllocated = 2;
  constexpr std::uint64_t kExecutable = 4;
  if (type != kElfProgramBits) return SectionRole::kOther;
  if (name == ".nv_fatbin") return SectionRole::kFatbins;
  if (name == "__nv_relfatbin") return SectionRole::kRelocatableFatbins;
  if (name == ".torch_arch_guard") return SectionRole::kManifest;
  const bool data = (flags & (kAllocated | kExecutable)) == kAllocated &&
                    !starts_with(name, ".eh_frame") && !starts_with(name, ".gcc_except_table");
  return data ? SectionRole::kData : SectionRole::kOther;
}

// A file cut short can lose its section table and still say that it has none.
void require_segments(Source& file, std::string_view header) {
  constexpr std::uint64_t kSegmentSize = 56;
  const std::string_view table =
      file.read(field(header, 32, 8), field(header, 56, 2) * kSegmentSize, "the segment table");
  for (std::size_t at = 0; at < table.size(); at += kSegmentSize) {
    file.require(field(table, at + 8, 8), field(table, at + 32, 8), "a segment");
  }
}

}  // namespace

bool is_elf64(std::string_view header) { return starts_with(header, "\177ELF\2\1"); }

std::uint64_t elf_section_table_offset(Source& file) {
  const std::uint64_t offset = field(file.read(0, kElfHeaderSize, "the ELF header"), 40, 8);
  file.require(offset, 0, "the section table");
  return offset;
}

Sections elf_sections(Source& file) {
  const std::string header(file.read(0, kElfHeaderSize, "the ELF header"));
  if (!is_elf64(header)) fail({"is not a 64-bit little-endian ELF file"});
  const std::uint64_t table_at = elf_section_table_offset(file);
  if (table_at == 0) {
    require_segments(file, header);
    return {};
  }
  if (field(header, 58, 2) != kElfSectionSize) fail({"is corrupt: bad section header size"});

  // Counts too large for the ELF header are kept in section 0.
  const std::string_view first = file.read(table_at, kElfSectionSize, "the section table");
  const std::uint64_t count =
      field(header, 60, 2) != 0 ? field(header, 60, 2) : field(first, 32, 4);
  const std::uint64_t names_index =
      field(header, 62, 2) != 0xFFFF ? field(header, 62, 2) : field(first, 40, 4);
  if (names_index == 0 || names_index >= count) fail({"is corrupt: its sections have no names"});

  const std::string table(file.read(table_at, count * kElfSectionSize, "the section table"));
  const std::uint64_t names_at = names_index * kElfSectionSize;
  const std::string_view names = file.read(
      field(table, names_at + 24, 8), field(table, names_at + 32, 8), "the table of section names");

  Sections sections(count);
  for (std::size_t i = 1; i < count; ++i) {
    const std::string_view row = std::string_view(table).substr(i * kElfSectionSize);
    Section& section = sections[i];
    section.type = static_cast<std::uint32_t>(field(row, 4, 4));
    section.link = static_cast<std::uint32_t>(field(row, 40, 4));
    // Past the standard types lie those of cubins, some of whose sizes count device memory.
    const bool may_be_absent = section.type == kElfNoBits || section.type >= 0x70000000;
    if (may_be_absent && !file.holds(field(row, 24, 8), field(row, 32, 8))) continue;
    // Only the start of a name matters, and a corrupt table may hold one endless name.
    const std::uint64_t name_at = field(row, 0, 4);
    const std::string_view name = string_at(names.substr(0, name_at + 32), name_at);
    section.role = elf_role(name, section.type, field(row, 8, 8));
    section.offset = field(row, 24, 8);
    section.size = field(row, 32, 8);
    file.require(section.offset, section.size, "a section");
  }
  return sections;
}

Strings elf_dynamic_strings(Source& file, const Sections& sections, DynamicTag tag) {
  constexpr std::uint64_t kEntrySize = 16;
  constexpr std::uint64_t kMostEntries = 4096;
  constexpr std::uint64_t kLongestString = 1U << 14U;
  Strings strings;
  for (const Section& section : sections) {
    if (section.type != kElfDynamic) continue;
    if (section.link >= sections.size() || section.size > kMostEntries * kEntrySize) {
      fail({"is corrupt: bad dynamic section"});
    }
    const std::string entries(file.read(section.offset, section.size, "the dynamic section"));
    for (std::size_t at = 0; at + kEntrySize <= entries.size(); at += kEntrySize) {
      if (field(entries, at, 8) != static_cast<std::uint64_t>(tag)) continue;
      const std::uint64_t offset = sections[section.link].offset + field(entries, at + 8, 4);
      strings.emplace_back(string_at(file.peek(offset, kLongestString), 0));
    }
    break;
  }
  return strings;
}

std::optional<Version> elf_cudart_version(Source& file, const Sections& sections) {
  for (const std::string& library : elf_dynamic_strings(file, sections, DynamicTag::kNeeded)) {
    // Wheels rename their copy to libcudart-<hash>.so.<version>.
    if (starts_with(library, "libcudart")) return parse_version(after(library, ".so."));
  }
  return std::nullopt;
}

}  // namespace torch_arch_guard
