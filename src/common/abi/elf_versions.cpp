#include "common/abi/elf_versions.hpp"

namespace torch_arch_guard {
namespace {

// Each trailing comment gives the name used in the Linux Standard Base's section on symbol
// versioning.
constexpr std::uint32_t kVersionsDefined = 0x6FFFFFFD;  // SHT_GNU_verdef
constexpr std::uint32_t kVersionsNeeded = 0x6FFFFFFE;   // SHT_GNU_verneed
constexpr Field kDefinitionNames = {12, 4};             // vd_aux
constexpr Field kNextDefinition = {16, 4};              // vd_next
constexpr Field kDefinedName = {0, 4};                  // vda_name
constexpr Field kNeededFile = {4, 4};                   // vn_file
constexpr Field kFirstNeed = {8, 4};                    // vn_aux
constexpr Field kNextFile = {12, 4};                    // vn_next
constexpr Field kNeedFlags = {4, 2};                    // vna_flags
constexpr Field kNeededName = {8, 4};                   // vna_name
constexpr Field kNextNeed = {12, 4};                    // vna_next
constexpr std::uint64_t kWeakNeed = 2;                  // VER_FLG_WEAK

class VersionTable {
 public:
  VersionTable(Source& file, const Sections& sections, std::uint32_t type) : file_(file) {
    for (const Section& section : sections) {
      if (section.type != type || section.link >= sections.size()) continue;
      names_ = sections[section.link];
      rows_ = file.read(section.offset, section.size, "the table of versions");
      break;
    }
  }

  /// Returns the offsets of the rows in a linked list that starts at `first`. The field `next`
  /// holds each row's distance to the following row.
  std::vector<std::size_t> chain(std::size_t first, Field next) {
    std::vector<std::size_t> rows;
    for (std::size_t at = first, step = 1; !rows_.empty() && step != 0; at += step) {
      if (--rows_left_ == 0) fail({"is corrupt: it has too many symbol versions"});
      rows.push_back(at);
      step = number(next, at);
    }
    return rows;
  }
  std::size_t number(Field which, std::size_t row) const { return field(rows_, which, row); }
  std::string name(Field which, std::size_t row) {
    constexpr std::uint64_t kLongest = 512;
    return std::string(string_at(file_.peek(names_.offset + number(which, row), kLongest), 0));
  }

 private:
  Source& file_;
  Section names_;
  std::string rows_;
  int rows_left_ = 10'000;
};

}  // namespace

std::vector<NeededVersion> elf_needed_versions(Source& file, const Sections& sections) {
  VersionTable table(file, sections, kVersionsNeeded);
  std::vector<NeededVersion> needed;
  for (const std::size_t row : table.chain(0, kNextFile)) {
    for (const std::size_t need : table.chain(row + table.number(kFirstNeed, row), kNextNeed)) {
      if ((table.number(kNeedFlags, need) & kWeakNeed) != 0) continue;
      needed.push_back({table.name(kNeededFile, row), table.name(kNeededName, need)});
    }
  }
  return needed;
}

Strings elf_defined_versions(Source& file, const Sections& sections) {
  VersionTable table(file, sections, kVersionsDefined);
  Strings defined;
  for (const std::size_t row : table.chain(0, kNextDefinition)) {
    defined.push_back(table.name(kDefinedName, row + table.number(kDefinitionNames, row)));
  }
  return defined;
}

}  // namespace torch_arch_guard
