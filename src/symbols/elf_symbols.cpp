#include "symbols/elf_symbols.hpp"

namespace torch_arch_guard {

ElfSymbols::ElfSymbols(Source& file, const Sections& sections) {
  constexpr std::uint32_t kDynamicSymbols = 11;
  constexpr std::size_t kSymbolSize = 24;
  constexpr std::uint64_t kGlobal = 1;
  // Names may share their tails, so a corrupt table can name far more bytes than it holds.
  constexpr std::size_t kMostSharing = 16;
  for (const Section& section : sections) {
    if (section.type != kDynamicSymbols) continue;
    if (section.link >= sections.size()) fail({"is corrupt: its symbols have no names"});
    const Section& strings = sections[section.link];
    names_ = file.read(strings.offset, strings.size, "the table of symbol names");
    const std::string_view table = file.read(section.offset, section.size, "the symbol table");
    defined_.reserve(table.size() / kSymbolSize);
    std::size_t named = 0;
    for (std::size_t at = kSymbolSize; at + kSymbolSize <= table.size(); at += kSymbolSize) {
      const std::string_view name = string_at(names_, field(table, at, 4));
      named += name.size();
      if (named > kMostSharing * names_.size()) fail({"is corrupt: its symbol names overlap"});
      if (field(table, at + 6, 2) != 0) {
        defined_.insert(name);
      } else if (field(table, at + 4, 1) >> 4U == kGlobal) {
        required_.emplace_back(name);
      }
    }
    break;
  }
}

}  // namespace torch_arch_guard
