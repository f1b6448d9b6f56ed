#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"
#include "runtime/support/version.hpp"

/// What only the tools do with text. No module links this.
namespace torch_arch_guard {

bool is_one_of(std::string_view word, Pieces words);
/// What a variable's value such as "1" or "Off" says; empty for any other word.
std::optional<bool> parse_switch(std::string_view value);
std::string replaced(std::string text, std::string_view part, std::string_view replacement);
Strings followed_by(Strings first, const Strings& second);
/// "and 3 more", to end a list that was cut short.
std::string and_more(std::size_t count);
/// "118" for 11.8, as the names of builds have it.
std::string version_digits(Version version);
/// Sixteen hexadecimal digits that change with the text.
std::string digest(std::string_view text);

}  // namespace torch_arch_guard
