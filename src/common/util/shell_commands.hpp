// This file formats the shell commands that the programs suggest for the user to paste. Guarded
// modules do not link it; their part is in runtime/support/shell.hpp.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runtime/support/shell.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Returns the command that sets an environment variable for the rest of the shell session.
std::string set_variable(std::string_view name, std::string_view value, Shell shell);
/// Returns the command that unsets an environment variable for the rest of the shell session.
std::string unset_variable(std::string_view name, Shell shell);
/// Returns the command that puts $name/bin first on PATH, where `name` is an environment variable.
std::string prepend_bin_to_path(std::string_view name, Shell shell);
/// Returns a command line that deletes a directory, if it exists, and then runs `command`.
std::string after_deleting(std::string_view directory, std::string_view command, Shell shell);

/// Calls `format_command` for each of the platform's shells, and returns each distinct result on an
/// indented line.
std::string command_lines(const std::function<std::string(Shell)>& format_command,
                          Platform platform = kThisPlatform);

/// Concatenates `pieces` into a command on a new, indented line, for use in a fix.
std::string command_line(Pieces pieces);
/// Returns the indented lines of a fix that run a program, for each of this platform's shells.
std::string program_lines(const std::string& path, std::string_view arguments);
/// Returns the indented lines of a fix that set an environment variable.
std::string set_lines(std::string_view name, std::string_view value,
                      Platform platform = kThisPlatform);
/// Returns the indented lines of a fix that unset an environment variable.
std::string unset_lines(std::string_view name);

}  // namespace torch_arch_guard
