#include "symbols/pe_symbols.hpp"

#include "runtime/binary/pe.hpp"

namespace torch_arch_guard {
namespace {

enum class PeDirectory : std::uint8_t { kExports, kImports };

// Tables refer to each other by their addresses in memory.
std::uint64_t offset_of_address(const Sections& sections, std::uint64_t address) {
  for (const Section& section : sections) {
    if (address >= section.address && address - section.address < section.size) {
      return section.offset + (address - section.address);
    }
  }
  fail({"is corrupt: a table of imports or exports lies in no section"});
}

// 0 if the file has no such table.
std::uint64_t directory_address(Source& file, PeDirectory which) {
  constexpr std::uint64_t kMagicOf64Bits = 0x20B;
  const std::uint64_t header_at = coff_header_offset(file);
  const std::uint64_t size = field(file.read(header_at, kCoffHeaderSize, "the PE header"), 16, 2);
  if (size == 0) return 0;
  const std::string_view header = file.read(header_at + kCoffHeaderSize, size, "the PE header");
  const std::size_t count_at = field(header, 0, 2) == kMagicOf64Bits ? 108 : 92;
  const auto index = static_cast<std::size_t>(which);
  return index < field(header, count_at, 4) ? field(header, count_at + 4 + 8 * index, 4) : 0;
}

// Longer names are cut: nothing that is looked for has one, and a corrupt table may repeat it.
std::string name_at_address(Source& file, const Sections& sections, std::uint64_t address) {
  constexpr std::uint64_t kLongestName = 256;
  return std::string(string_at(file.peek(offset_of_address(sections, address), kLongestName), 0));
}

}  // namespace

Strings pe_imported_libraries(Source& file, const Sections& sections) {
  constexpr std::uint64_t kEntrySize = 20;
  constexpr std::size_t kMostLibraries = 4096;
  Strings names;
  const std::uint64_t address = directory_address(file, PeDirectory::kImports);
  if (address == 0) return names;
  for (std::uint64_t at = offset_of_address(sections, address); names.size() < kMostLibraries;
       at += kEntrySize) {
    const std::uint64_t name = field(file.read(at, kEntrySize, "the import table"), 12, 4);
    if (name == 0) return names;
    names.push_back(lowercase(name_at_address(file, sections, name)));
  }
  fail({"is corrupt: its import table does not end"});
}

Strings pe_exported_names(Source& file, const Sections& sections) {
  constexpr std::uint64_t kMostNames = 1U << 16U;  // an ordinal has 16 bits
  Strings names;
  const std::uint64_t address = directory_address(file, PeDirectory::kExports);
  if (address == 0) return names;
  const std::string header(file.read(offset_of_address(sections, address), 40, "the export table"));
  const std::uint64_t count = field(header, 24, 4);
  if (count == 0) return names;
  if (count > kMostNames) fail({"is corrupt: it exports too many names"});
  const std::string table(
      file.read(offset_of_address(sections, field(header, 32, 4)), 4 * count, "the export table"));
  for (std::size_t at = 0; at < table.size(); at += 4) {
    names.push_back(name_at_address(file, sections, field(table, at, 4)));
  }
  return names;
}

}  // namespace torch_arch_guard
