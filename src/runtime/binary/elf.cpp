#include "runtime/binary/elf.hpp"

#include <string>

#include "runtime/binary/elf_layout.hpp"

namespace torch_arch_guard {
namespace {

SectionRole elf_role(std::string_view name, std::uint32_t type, std::uint64_t flags) {
  if (type != elf::kProgramBits) return SectionRole::kOther;
  if (name == ".nv_fatbin") return SectionRole::kFatbins;
  if (name == "__nv_relfatbin") return SectionRole::kRelocatableFatbins;
  if (name == ".torch_arch_guard") return SectionRole::kManifest;
  const bool data = (flags & (elf::kAllocated | elf::kExecutable)) == elf::kAllocated &&
                    !starts_with(name, ".eh_frame") && !starts_with(name, ".gcc_except_table");
  return data ? SectionRole::kData : SectionRole::kOther;
}

// Throws unless every segment lies inside the file. This detects a truncated file that has no
// section table to check.
void require_segments(Source& file, std::string_view header) {
  const std::string_view table =
      file.read(field(header, elf::kSegmentTable),
                field(header, elf::kSegmentCount) * elf::kSegmentBytes, "the segment table");
  for (std::size_t at = 0; at < table.size(); at += elf::kSegmentBytes) {
    file.require(field(table, elf::kSegmentOffset, at), field(table, elf::kSegmentSize, at),
                 "a segment");
  }
}

}  // namespace

bool is_elf64(std::string_view header) { return starts_with(header, "\177ELF\2\1"); }

std::uint64_t elf_section_table_offset(Source& file) {
  const std::uint64_t offset =
      field(file.read(0, elf::kHeaderBytes, "the ELF header"), elf::kSectionTable);
  file.require(offset, 0, "the section table");
  return offset;
}

Sections elf_sections(Source& file) {
  const std::string header(file.read(0, elf::kHeaderBytes, "the ELF header"));
  if (!is_elf64(header)) fail({"is not a 64-bit little-endian ELF file"});
  const std::uint64_t table_at = elf_section_table_offset(file);
  if (table_at == 0) {
    require_segments(file, header);
    return {};
  }
  if (field(header, elf::kSectionRowSize) != elf::kSectionBytes)
    fail({"is corrupt: bad section header size"});

  // If a count or an index is too large for the file header, ELF stores it in section 0's header.
  const std::string_view first = file.read(table_at, elf::kSectionBytes, "the section table");
  std::uint64_t count = field(header, elf::kSectionCount);
  // Only the low 32 bits are used, so that a corrupt count cannot make the table's size overflow.
  if (count == 0) count = static_cast<std::uint32_t>(field(first, elf::kSectionSize));
  std::uint64_t names_index = field(header, elf::kNamesSection);
  if (names_index == elf::kLargeIndex) names_index = field(first, elf::kSectionLink);
  if (names_index == 0 || names_index >= count) fail({"is corrupt: its sections have no names"});

  const std::string table(file.read(table_at, count * elf::kSectionBytes, "the section table"));
  const std::uint64_t names_at = names_index * elf::kSectionBytes;
  const std::string_view names =
      file.read(field(table, elf::kSectionOffset, names_at),
                field(table, elf::kSectionSize, names_at), "the table of section names");

  Sections sections(count);
  for (std::size_t i = 1; i < count; ++i) {
    const std::string_view row = std::string_view(table).substr(i * elf::kSectionBytes);
    Section& section = sections[i];
    section.type = static_cast<std::uint32_t>(field(row, elf::kSectionType));
    section.link = static_cast<std::uint32_t>(field(row, elf::kSectionLink));
    const std::uint64_t offset = field(row, elf::kSectionOffset);
    const std::uint64_t size = field(row, elf::kSectionSize);
    // Some sections occupy no bytes in the file: SHT_NOBITS, and the processor-specific types of
    // cubins, whose sizes may count device memory.
    const bool may_be_absent = section.type == elf::kNoBits || section.type >= elf::kProcessorTypes;
    if (may_be_absent && !file.holds(offset, size)) continue;
    // The name is read only up to 32 bytes, which is enough to recognise it. A corrupt table could
    // otherwise make every name as long as the table.
    const std::uint64_t name_at = field(row, elf::kSectionName);
    const std::string_view name = string_at(names.substr(0, name_at + 32), name_at);
    section.role = elf_role(name, section.type, field(row, elf::kSectionFlags));
    section.offset = offset;
    section.size = size;
    file.require(section.offset, section.size, "a section");
  }
  return sections;
}

Strings elf_dynamic_strings(Source& file, const Sections& sections, DynamicTag tag) {
  constexpr std::uint64_t kMostEntries = 4096;
  constexpr std::uint64_t kLongestString = 1U << 14U;
  Strings strings;
  for (const Section& section : sections) {
    if (section.type != elf::kDynamic) continue;
    if (section.link >= sections.size() || section.size > kMostEntries * elf::kDynamicBytes) {
      fail({"is corrupt: bad dynamic section"});
    }
    const std::string entries(file.read(section.offset, section.size, "the dynamic section"));
    for (std::size_t at = 0; at + elf::kDynamicBytes <= entries.size(); at += elf::kDynamicBytes) {
      if (field(entries, elf::kDynamicTag, at) != static_cast<std::uint64_t>(tag)) continue;
      const std::uint64_t offset =
          sections[section.link].offset + field(entries, elf::kDynamicString, at);
      strings.emplace_back(string_at(file.peek(offset, kLongestString), 0));
    }
    break;
  }
  return strings;
}

Strings elf_required_symbols(Source& file, const Sections& sections) {
  constexpr std::uint64_t kLongestName = 512;
  constexpr std::size_t kMostSymbols = 1U << 16U;
  Strings names;
  for (const Section& section : sections) {
    if (section.type != elf::kDynamicSymbols || section.link >= sections.size()) continue;
    const std::string table(file.read(section.offset, section.size, "the symbol table"));
    for (std::size_t at = 0; at + elf::kSymbolBytes <= table.size(); at += elf::kSymbolBytes) {
      if (!elf::is_required(table, at)) continue;
      if (names.size() == kMostSymbols) fail({"is refused: it imports too many symbols"});
      const std::uint64_t name = sections[section.link].offset + field(table, elf::kSymbolName, at);
      names.emplace_back(string_at(file.peek(name, kLongestName), 0));
    }
    break;
  }
  return names;
}

std::optional<Version> elf_cudart_in_name(std::string_view library) {
  // Wheels rename their bundled copy to libcudart-<hash>.so.<version>.
  return starts_with(library, "libcudart") ? parse_version(after(library, ".so.")) : std::nullopt;
}

std::optional<Version> elf_cudart_version(Source& file, const Sections& sections) {
  for (const std::string& library : elf_dynamic_strings(file, sections, DynamicTag::kNeeded)) {
    if (const std::optional<Version> cuda = elf_cudart_in_name(library)) return cuda;
  }
  return std::nullopt;
}

}  // namespace torch_arch_guard
