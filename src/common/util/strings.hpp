// This file declares the string functions that only the programs need. Guarded modules do not link
// them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"
#include "runtime/support/version.hpp"

namespace torch_arch_guard {

bool is_one_of(std::string_view word, Pieces words);
/// Parses a boolean setting such as "1", "yes" or "Off". Returns nullopt for any other text.
std::optional<bool> parse_switch(std::string_view value);
/// Returns `text` with every occurrence of `part` replaced.
std::string replaced(std::string text, std::string_view part, std::string_view replacement);
/// Returns the items of `first` followed by the items of `second`.
Strings followed_by(Strings first, const Strings& second);
/// Returns text such as "and 3 more", to end a list that was truncated.
std::string and_more(std::size_t count);
/// Formats a version without its dot, as in build names such as cu118: 11.8 becomes "118".
std::string version_digits(Version version);
/// Returns a non-cryptographic hash of `text`, as sixteen hexadecimal digits.
std::string digest(std::string_view text);

}  // namespace torch_arch_guard
