#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace torch_arch_guard {

/// Bad input. The text names the input, the cause and, where there is one, the fix.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Messages are assembled from lists: far less code in a module than chains of `operator+`.
using Pieces = std::initializer_list<std::string_view>;
using Strings = std::vector<std::string>;

std::string concat(Pieces pieces);
void append(std::string& text, Pieces pieces);
[[noreturn]] void fail(Pieces pieces);

std::string join(const Strings& items, std::string_view separator);
/// The non-empty runs between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string_view trim(std::string_view text, std::string_view characters = " \t\r\n");
std::string lowercase(std::string_view text);
std::string padded(std::string_view text, std::size_t width);

bool contains(std::string_view text, std::string_view part);
bool starts_with(std::string_view text, std::string_view prefix);
bool ends_with(std::string_view text, std::string_view suffix);
/// These two remove the affix if it is there, and say whether it was.
bool take_prefix(std::string_view& text, std::string_view prefix);
bool take_suffix(std::string_view& text, std::string_view suffix);
/// What follows the first `marker`; empty if there is none.
std::string_view after(std::string_view text, std::string_view marker);

bool is_digit(char c);
bool is_alphanumeric(char c);
/// Removes the leading decimal number, if there is one of at most nine digits.
std::optional<int> take_number(std::string_view& text);
std::string decimal(long long number);
std::string hex_byte(char byte);

/// The length of the UTF-8 character that `text` starts with; 0 if it is malformed.
std::size_t utf8_length(std::string_view text);
void append_utf8(std::string& out, unsigned code);
/// Foreign text made safe for a terminal: control characters and stray bytes become `\xNN`.
std::string printable(std::string_view text);
std::string quote(std::string_view text);
/// Pasted text as plain ASCII where possible: no byte-order mark, curly quotes or odd spaces.
std::string plain_typography(std::string_view text);
std::size_t edit_distance(std::string_view a, std::string_view b);

/// An enum's names stand in an array, in the order of its values.
template <typename Enum, std::size_t kCount>
std::string_view name_in(const std::string_view (&names)[kCount], Enum value) {
  return names[static_cast<std::size_t>(value)];
}

template <typename Enum, std::size_t kCount>
std::optional<Enum> value_in(const std::string_view (&names)[kCount], std::string_view name) {
  for (std::size_t i = 0; i < kCount; ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace torch_arch_guard
