#include "common/abi/pe_symbols.hpp"

#include "runtime/binary/pe.hpp"

namespace torch_arch_guard {
namespace {

enum class PeDirectory : std::uint8_t { kExports, kImports };

// Converts a relative virtual address, by which PE tables refer to each other, to a file offset.
std::uint64_t offset_of_address(const Sections& sections, std::uint64_t address) {
  for (const Section& section : sections) {
    if (address >= section.address && address - section.address < section.size) {
      return section.offset + (address - section.address);
    }
  }
  fail({"is corrupt: a table of imports or exports lies in no section"});
}

// Returns the address of the export or import table, or 0 if the file has no such table.
std::uint64_t directory_address(Source& file, PeDirectory which) {
  const std::uint64_t header_at = coff_header_offset(file);
  const std::uint64_t size =
      field(file.read(header_at, pe::kHeaderBytes, "the PE header"), pe::kOptionalHeaderSize);
  if (size == 0) return 0;
  const std::string_view header = file.read(header_at + pe::kHeaderBytes, size, "the PE header");
  const bool wide = field(header, pe::kOptionalMagic) == pe::kMagicOf64Bits;
  const Field count = wide ? pe::kDirectoryCount64 : pe::kDirectoryCount32;
  const auto index = static_cast<std::size_t>(which);
  if (index >= field(header, count)) return 0;
  return field(header, pe::kAddress, count.offset + count.width + index * pe::kDirectoryBytes);
}

// Reads the name at `address`, truncated to 256 bytes. No name of interest is longer, and a corrupt
// table could repeat one very long name many times.
std::string name_at_address(Source& file, const Sections& sections, std::uint64_t address) {
  constexpr std::uint64_t kLongestName = 256;
  return std::string(string_at(file.peek(offset_of_address(sections, address), kLongestName), 0));
}

// Returns the value of the field `which` in each row of the import table.
std::vector<std::uint64_t> import_column(Source& file, const Sections& sections, Field which) {
  constexpr std::size_t kMostLibraries = 4096;
  std::vector<std::uint64_t> values;
  const std::uint64_t address = directory_address(file, PeDirectory::kImports);
  if (address == 0) return values;
  for (std::uint64_t at = offset_of_address(sections, address); values.size() < kMostLibraries;
       at += pe::kImportBytes) {
    const std::string_view row = file.read(at, pe::kImportBytes, "the import table");
    if (field(row, pe::kImportName) == 0) return values;
    values.push_back(field(row, which));
  }
  fail({"is corrupt: its import table does not end"});
}

}  // namespace

Strings pe_imported_libraries(Source& file, const Sections& sections) {
  Strings names;
  for (const std::uint64_t name : import_column(file, sections, pe::kImportName)) {
    names.push_back(lowercase(name_at_address(file, sections, name)));
  }
  return names;
}

Strings pe_imported_names(Source& file, const Sections& sections) {
  constexpr std::size_t kMostLookups = 1U << 16U;
  Strings names;
  std::size_t lookups = 0;
  for (const std::uint64_t table : import_column(file, sections, pe::kImportLookups)) {
    if (table == 0) continue;
    for (std::uint64_t at = offset_of_address(sections, table);; at += pe::kLookup.width) {
      const std::uint64_t lookup =
          field(file.read(at, pe::kLookup.width, "the import table"), pe::kLookup);
      if (lookup == 0) break;
      if (++lookups > kMostLookups) fail({"is refused: it imports too many symbols"});
      if (lookup >> 63U != 0) continue;
      names.push_back(name_at_address(file, sections, lookup + pe::kHintBytes));
    }
  }
  return names;
}

Strings pe_exported_names(Source& file, const Sections& sections) {
  constexpr std::uint64_t kMostNames = 1U << 16U;  // an ordinal has 16 bits
  Strings names;
  const std::uint64_t address = directory_address(file, PeDirectory::kExports);
  if (address == 0) return names;
  const std::string header(
      file.read(offset_of_address(sections, address), pe::kExportsBytes, "the export table"));
  const std::uint64_t count = field(header, pe::kExportCount);
  if (count == 0) return names;
  if (count > kMostNames) fail({"is corrupt: it exports too many names"});
  const std::uint64_t table_at = offset_of_address(sections, field(header, pe::kExportNames));
  const std::string table(file.read(table_at, count * pe::kAddress.width, "the export table"));
  for (std::size_t at = 0; at < table.size(); at += pe::kAddress.width) {
    names.push_back(name_at_address(file, sections, field(table, pe::kAddress, at)));
  }
  return names;
}

}  // namespace torch_arch_guard
