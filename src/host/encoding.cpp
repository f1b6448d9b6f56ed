#include "host/encoding.hpp"

#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> unsigned {
    if (at + 1 >= bytes.size()) return 0;
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8U | second : second << 8U | first;
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    unsigned code = unit(at);
    if ((code & 0xFC00U) == 0xD800 && (unit(at + 2) & 0xFC00U) == 0xDC00) {
      at += 2;
      code = 0x10000 + ((code & 0x3FFU) << 10U | (unit(at) & 0x3FFU));
    }
    append_utf8(text, code);
  }
  return text;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  const bool marked_big = take_prefix(bytes, "\xFE\xFF");
  const bool marked = marked_big || take_prefix(bytes, "\xFF\xFE");
  take_prefix(bytes, "\xEF\xBB\xBF");
  // ASCII in UTF-16 is every other byte zero. A shell's $(cat ...) drops those, but not the mark.
  const std::size_t zero = bytes.find('\0');
  if (zero == std::string_view::npos || (!marked && zero > 1)) return std::string(bytes);
  return from_utf16(bytes, marked ? marked_big : zero == 0);
}

std::string read_saved_text(const std::string& path) {
  constexpr std::uint64_t kLargest = 1U << 20U;
  const os::File file(path);
  if (file.size() > kLargest) fail({"is larger than the limit of 1 MiB"});
  std::string bytes(file.size(), '\0');
  file.read(0, bytes.data(), bytes.size());
  return decode_text(bytes);
}

}  // namespace torch_arch_guard
