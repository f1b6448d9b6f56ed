// This file declares the project's exception type and the string functions that the runtime needs.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace torch_arch_guard {

/// Error is the exception thrown for bad input. Its message names the input, the cause and, where
/// there is one, the fix.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Pieces is a list of strings to concatenate. Building messages from such lists compiles to far
/// less code in a module than chains of `operator+`.
using Pieces = std::initializer_list<std::string_view>;
using Strings = std::vector<std::string>;

std::string concat(Pieces pieces);
void append(std::string& text, Pieces pieces);
/// Throws an Error whose message is the concatenation of `pieces`.
[[noreturn]] void fail(Pieces pieces);

std::string join(const Strings& items, std::string_view separator);
/// Splits `text` at any of the characters in `separators`, and drops the empty parts.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string_view trim(std::string_view text, std::string_view characters = " \t\r\n");
std::string lowercase(std::string_view text);
/// Returns `text` with spaces appended to make it at least `width` bytes long.
std::string padded(std::string_view text, std::size_t width);

bool contains(std::string_view text, std::string_view part);
bool starts_with(std::string_view text, std::string_view prefix);
bool ends_with(std::string_view text, std::string_view suffix);
/// Removes `prefix` from the start of `text` if it is there, and returns whether it was.
bool take_prefix(std::string_view& text, std::string_view prefix);
/// Removes `suffix` from the end of `text` if it is there, and returns whether it was.
bool take_suffix(std::string_view& text, std::string_view suffix);
/// Returns the text after the first occurrence of `marker`, or an empty view if there is none.
std::string_view after(std::string_view text, std::string_view marker);

bool is_digit(char c);
bool is_alphanumeric(char c);
/// Removes a decimal number from the start of `text` and returns it. Returns nullopt, and leaves
/// `text` unchanged, if there is no number or it has more than nine digits.
std::optional<int> take_number(std::string_view& text);
/// Formats a number in base 10.
std::string decimal(long long number);
/// Formats a byte as two lower-case hexadecimal digits.
std::string hex_byte(char byte);

/// Returns the length in bytes of the UTF-8 character that `text` starts with, or 0 if that
/// character is malformed. `text` must not be empty.
std::size_t utf8_length(std::string_view text);
void append_utf8(std::string& out, unsigned code);
/// Makes untrusted text safe to print on a terminal: control characters and bytes that are not
/// valid UTF-8 become `\xNN`.
std::string printable(std::string_view text);
/// Returns `printable(text)` in double quotes, for use in a message.
std::string quote(std::string_view text);
/// Cleans up pasted text: replaces byte-order marks, curly quotes, unusual spaces and similar
/// typographic characters with ASCII.
std::string plain_typography(std::string_view text);
/// Returns the Levenshtein distance between two strings.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// Returns the name of an enum value. `names` lists the names in the order of the enum's values.
template <typename Enum, std::size_t kCount>
std::string_view name_in(const std::string_view (&names)[kCount], Enum value) {
  return names[static_cast<std::size_t>(value)];
}

/// Returns the enum value whose entry in `names` is `name`, or nullopt if there is none.
template <typename Enum, std::size_t kCount>
std::optional<Enum> value_in(const std::string_view (&names)[kCount], std::string_view name) {
  for (std::size_t i = 0; i < kCount; ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace torch_arch_guard
