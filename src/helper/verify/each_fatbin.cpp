#include "helper/verify/each_fatbin.hpp"

#include "common/abi/static_archive.hpp"
#include "runtime/binary/library.hpp"
#include "runtime/binary/pe_layout.hpp"

namespace torch_arch_guard {
namespace {

// Calls `visit` for each fatbin of an ELF, PE or COFF file. Returns false if `visit` did.
bool visit_binary(Source& file, const FatbinVisitor& visit) {
  const std::string_view start = file.peek(0, pe::kHeaderBytes);
  const bool is_elf = is_elf64(start);
  if (!is_elf && !starts_with(start, kPeMagic) && !is_coff_object(start)) return true;
  for (const Section& section : is_elf ? elf_sections(file) : pe_sections(file)) {
    if (!section.holds_fatbins()) continue;
    for (const Fatbin& fatbin : read_fatbins(file, section)) {
      if (!visit(file, fatbin)) return false;
    }
  }
  return true;
}

}  // namespace

void each_fatbin(const std::string& path, const FatbinVisitor& visit) {
  FileSource file(path);
  const std::string_view start = file.peek(0, kArchiveMagic.size());
  if (start == "!<thin>\n") fail({"is a thin archive"});
  if (start != kArchiveMagic) {
    visit_binary(file, visit);
    return;
  }
  each_archive_member(
      file, [&](const std::string&, Source& member) { return visit_binary(member, visit); });
}

}  // namespace torch_arch_guard
