#include "configure/each_fatbin.hpp"

#include <cstdlib>

#include "runtime/binary/library.hpp"
#include "runtime/binary/pe_layout.hpp"

namespace torch_arch_guard {
namespace {

class ArchiveMember final : public Source {
 public:
  ArchiveMember(Source& archive, std::uint64_t start, std::uint64_t size)
      : archive_(archive), start_(start), size_(size) {}
  std::uint64_t size() const override { return size_; }

 private:
  std::string_view fetch(std::uint64_t offset, std::size_t length) override {
    return archive_.read(start_ + offset, length, "a member");
  }

  Source& archive_;
  std::uint64_t start_;
  std::uint64_t size_;
};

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
  constexpr std::string_view kMagic = "!<arch>\n";
  constexpr std::uint64_t kMemberHeaderSize = 60;
  FileSource file(path);
  if (file.peek(0, kMagic.size()) == "!<thin>\n") fail({"is a thin archive"});
  if (file.peek(0, kMagic.size()) != kMagic) {
    visit_binary(file, visit);
    return;
  }
  for (std::uint64_t at = kMagic.size(); at < file.size();) {
    const std::string digits(file.read(at, kMemberHeaderSize, "a member's header").substr(48, 10));
    const std::uint64_t size = std::strtoull(digits.c_str(), nullptr, 10);
    at += kMemberHeaderSize;
    file.require(at, size, "a member");
    ArchiveMember member(file, at, size);
    if (!visit_binary(member, visit)) return;
    at += size + size % 2;
  }
}

}  // namespace torch_arch_guard
