#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/support/platform.hpp"

/// How a fix is spelled for the reader's shell. On Windows that may be either of two, and nothing
/// tells which, so both are given. This is the part that a module needs; commands.hpp has the rest.
namespace torch_arch_guard {

enum class Shell : std::uint8_t { kPosix, kCmd, kPowerShell };

/// `text` between `mark`s, with each one inside it replaced by `escaped`.
std::string enclosed(std::string_view text, char mark, std::string_view escaped);

/// The command of cmd or PowerShell that sets a variable.
std::string windows_assignment(std::string_view name, std::string_view value, Shell shell);

/// An indented line for each of the two shells, or a single one if they agree.
std::string windows_lines(std::string_view cmd, std::string_view powershell);

/// The lines that follow "run it with". On Linux, `mark` goes around the value.
std::string variable_lines(std::string_view name, std::string_view value, Platform platform,
                           std::string_view mark = "");

}  // namespace torch_arch_guard
