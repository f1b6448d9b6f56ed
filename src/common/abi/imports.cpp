#include "common/abi/imports.hpp"

#include <algorithm>

#include "common/abi/elf_versions.hpp"
#include "common/abi/pe_symbols.hpp"
#include "common/abi/stable_symbols.hpp"
#include "runtime/binary/elf_layout.hpp"
#include "runtime/binary/library.hpp"

namespace torch_arch_guard {
namespace {

// CachedNamesSource wraps a compressed stream, and keeps the names of its dynamic symbols in
// memory. patchelf moves those names to the end of the file, far from the tables that refer to
// them, and each backward seek would decompress the whole file again.
class CachedNamesSource final : public Source {
 public:
  CachedNamesSource(Source& file, const Sections& sections) : file_(file) {
    for (const Section& section : sections) {
      if (section.type != elf::kDynamicSymbols || section.link >= sections.size()) continue;
      place_ = sections[section.link];
      names_ = file.read(place_.offset, place_.size, "the table of symbol names");
      break;
    }
  }
  std::uint64_t size() const override { return file_.size(); }

 private:
  std::string_view fetch(std::uint64_t offset, std::size_t length) override {
    if (offset < place_.offset || offset >= place_.end()) return file_.read(offset, length, "data");
    buffer_.assign(names_, offset - place_.offset, length).resize(length);
    return buffer_;
  }

  Source& file_;
  Section place_;
  std::string names_;
  std::string buffer_;
};

Imports elf_imports(Source& file, const Sections& sections) {
  Imports imports;
  imports.symbols = elf_required_symbols(file, sections);
  for (const NeededVersion& needed : elf_needed_versions(file, sections)) {
    imports.libraries.push_back(needed.library);
    imports.versions.push_back(needed.version);
  }
  // The full list of needed libraries is read only for files that use Python. That list is stored
  // after the code, and so is slow to reach in a compressed stream. libpython is the only library
  // of interest that the loop above does not find.
  if (std::any_of(imports.symbols.begin(), imports.symbols.end(), is_python_symbol)) {
    imports.libraries = elf_dynamic_strings(file, sections, DynamicTag::kNeeded);
  }
  return imports;
}

}  // namespace

Imports read_imports(Source& file, const Sections& sections) {
  if (platform_of(file) == Platform::kWindows) {
    return {pe_imported_names(file, sections), pe_imported_libraries(file, sections), {}};
  }
  if (!file.is_stream()) return elf_imports(file, sections);
  CachedNamesSource stream(file, sections);
  return elf_imports(stream, sections);
}

}  // namespace torch_arch_guard
