#include "common/util/encoding.hpp"

#include <algorithm>
#include <cwchar>
#include <locale>
#include <utility>

#include "common/util/process.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

struct Converted {
  std::string text;     ///< the result, in UTF-8
  bool broken = false;  ///< whether some of the input was invalid, and was dropped
};

Converted from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units(bytes.size() / 2, u'\0');
  for (std::size_t i = 0; i < units.size(); ++i) {
    const auto byte = [&](bool second) {
      return static_cast<unsigned char>(bytes[2 * i + second]);
    };
    units[i] = static_cast<char16_t>(byte(!big_endian) << 8U | byte(big_endian));
  }
  const auto& utf8 =
      std::use_facet<std::codecvt<char16_t, char, std::mbstate_t>>(std::locale::classic());
  Converted result = {std::string(3 * units.size(), '\0'), bytes.size() % 2 != 0};
  const char16_t* from = units.data();
  const char16_t* const end = from + units.size();
  char* to = result.text.data();
  while (from != end) {
    std::mbstate_t state = {};
    utf8.out(state, from, end, from, to, result.text.data() + result.text.size(), to);
    if (from == end) break;
    result.broken = true;
    ++from;
  }
  result.text.resize(static_cast<std::size_t>(to - result.text.data()));
  return result;
}

Converted without_mark(std::string_view bytes) {
  if (has_utf16_mark(bytes)) return from_utf16(bytes.substr(2), bytes[0] == '\xFE');
  take_prefix(bytes, "\xEF\xBB\xBF");
  return {std::string(bytes)};
}

}  // namespace

bool has_utf16_mark(std::string_view bytes) {
  return starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF");
}

std::string decode_text(std::string_view bytes) {
  Converted converted = without_mark(bytes);
  if (converted.broken) {
    fail({"starts with UTF-16's byte-order mark, but is not valid UTF-16; save it as UTF-8"});
  }
  if (converted.text.find('\0') != std::string::npos) {
    fail({"holds NUL bytes, so it is neither UTF-8 text nor UTF-16 with a byte-order mark; ",
          "save it as UTF-8"});
  }
  return std::move(converted.text);
}

std::string decode_log(std::string_view bytes) {
  std::string text = without_mark(bytes).text;
  text.erase(std::remove(text.begin(), text.end(), '\0'), text.end());
  return text;
}

std::string read_saved_text(const std::string& path, std::size_t largest_mib) {
  const std::size_t largest = largest_mib << 20U;
  std::string bytes = path == "-" ? os::read_input() : os::read_start(path, largest + 1);
  for (bool more = path == "-"; more && bytes.size() <= largest;) {
    const std::string chunk = os::read_input();
    more = !chunk.empty();
    bytes += chunk;
  }
  if (bytes.size() > largest) {
    fail({"is larger than the limit of ", decimal(static_cast<long long>(largest_mib)), " MiB"});
  }
  return decode_text(bytes);
}

}  // namespace torch_arch_guard
