// This file formats suggested commands in the syntax of the user's shell. On Windows there is no
// way to know whether that is cmd or PowerShell, so both forms are printed. Only what a guarded
// module needs is here; common/util/shell_commands.hpp has the rest.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/support/platform.hpp"

namespace torch_arch_guard {

enum class Shell : std::uint8_t { kPosix, kCmd, kPowerShell };

/// Returns the shell whose syntax to use for a platform when a message has room for only one.
constexpr Shell main_shell(Platform platform) {
  return platform == Platform::kWindows ? Shell::kCmd : Shell::kPosix;
}

/// Returns `text` as one shell argument, quoted if it needs to be.
std::string shell_quote(std::string_view text, Shell shell = main_shell(kThisPlatform));
/// Returns `path` with the directory separators that the shell expects, without quoting it.
std::string shell_path(std::string path, Shell shell);
/// Returns a program's path, quoted so that the shell runs it when it starts a command.
std::string shell_program(const std::string& path, Shell shell);

/// Returns a command line that sets an environment variable and runs `command`.
std::string with_variable(std::string_view name, std::string_view value, std::string_view command,
                          Shell shell);
/// Returns one command line that runs `first` and then `second`.
std::string in_sequence(std::string_view first, std::string_view second, Shell shell);

/// Returns `text` between two `mark` characters, with each `mark` inside it replaced by `escaped`.
std::string enclosed(std::string_view text, char mark, std::string_view escaped);

/// Returns the cmd or PowerShell command that sets an environment variable.
std::string windows_assignment(std::string_view name, std::string_view value, Shell shell);

/// Formats a command as two indented lines, labelled for cmd and PowerShell, or as one unlabelled
/// line if the two forms are equal.
std::string windows_lines(std::string_view cmd, std::string_view powershell);

/// Returns the indented lines of a message that show how to set an environment variable on
/// `platform`. On Linux, the value is enclosed in `mark`.
std::string variable_lines(std::string_view name, std::string_view value, Platform platform,
                           std::string_view mark = "");

}  // namespace torch_arch_guard
