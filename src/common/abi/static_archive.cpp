#include "common/abi/static_archive.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>

namespace torch_arch_guard {
namespace {

constexpr std::size_t kMemberHeaderBytes = 60;
constexpr std::size_t kLongestMemberName = 4096;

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

struct MemberHeader {
  std::string name;
  std::uint64_t size;
};

// Reads a member's header, whose layout is struct ar_hdr of <ar.h>.
MemberHeader read_member_header(Source& archive, std::uint64_t at) {
  const std::string_view header = archive.read(at, kMemberHeaderBytes, "a member's header");
  const std::string digits(trim(header.substr(48, 10)));
  if (!ends_with(header, "`\n") || digits.empty() ||
      !std::all_of(digits.begin(), digits.end(), is_digit)) {
    fail({"is truncated or corrupt: a member's header is malformed"});
  }
  return {std::string(trim(header.substr(0, 16))), std::strtoull(digits.c_str(), nullptr, 10)};
}

// Returns the first name in `names`. GNU ends a name with a slash and a line feed; Microsoft and
// BSD end it with a NUL.
std::string first_member_name(std::string_view names) {
  std::string_view name = names.substr(0, names.find_first_of(std::string_view("\n\0", 2)));
  take_suffix(name, "/");
  return std::string(name.empty() ? "(unnamed)" : name);
}

}  // namespace

void each_archive_member(
    Source& archive, const std::function<bool(const std::string& name, Source& member)>& visit) {
  constexpr std::uint64_t kMostLongNames = 16U << 20U;
  std::string long_names;
  for (std::uint64_t at = kArchiveMagic.size(); at < archive.size();) {
    auto [name, size] = read_member_header(archive, at);
    at += kMemberHeaderBytes;
    archive.require(at, size, "a member");
    std::uint64_t skipped = 0;
    std::string_view rest = name;
    if (name == "//") long_names = archive.peek(at, std::min(size, kMostLongNames));
    if (take_prefix(rest, "#1/")) {  // BSD stores a long name at the start of the member's data
      skipped = std::min<std::uint64_t>(take_number(rest).value_or(0), size);
      name =
          first_member_name(archive.peek(at, std::min<std::uint64_t>(skipped, kLongestMemberName)));
    } else if (!take_prefix(rest, "/")) {
      name = first_member_name(name);
    } else if (const std::optional<int> offset = take_number(rest)) {
      const std::size_t start = std::min(static_cast<std::size_t>(*offset), long_names.size());
      name = first_member_name(std::string_view(long_names).substr(start, kLongestMemberName));
    } else {
      name.clear();  // the member is the symbol table or the table of long names
    }
    ArchiveMember member(archive, at + skipped, size - skipped);
    if (!name.empty() && !visit(name, member)) return;
    at += size + size % 2;
  }
}

}  // namespace torch_arch_guard
