#include "common/util/strings.hpp"

#include <algorithm>
#include <cstdint>

namespace torch_arch_guard {

std::string replaced(std::string text, std::string_view part, std::string_view replacement) {
  for (std::size_t at = text.find(part); at != std::string::npos;
       at = text.find(part, at + replacement.size())) {
    text.replace(at, part.size(), replacement);
  }
  return text;
}

Strings followed_by(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool is_one_of(std::string_view word, Pieces words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::optional<bool> parse_switch(std::string_view value) {
  const std::string word = lowercase(trim(value));
  if (is_one_of(word, {"1", "true", "on", "yes"})) return true;
  if (is_one_of(word, {"0", "false", "off", "no"})) return false;
  return std::nullopt;
}

std::string and_more(std::size_t count) {
  return concat({"and ", decimal(static_cast<long long>(count)), " more"});
}

std::string version_digits(Version version) {
  return decimal(version.major) + decimal(version.minor);
}

std::string digest(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  std::string digits;
  for (int i = 0; i < 8; ++i, hash >>= 8U) digits += hex_byte(static_cast<char>(hash));
  return digits;
}

}  // namespace torch_arch_guard
