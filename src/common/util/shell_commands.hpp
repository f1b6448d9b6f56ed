#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runtime/support/shell.hpp"
#include "runtime/support/text.hpp"

/// Commands for a person to paste, as the tools suggest them. No module links this.
namespace torch_arch_guard {

/// These set or unset a variable for the rest of the session.
std::string set_variable(std::string_view name, std::string_view value, Shell shell);
std::string unset_variable(std::string_view name, Shell shell);
/// Puts the `bin` of the directory that a variable names first on PATH.
std::string prepend_bin_to_path(std::string_view name, Shell shell);
/// Deletes a directory, if it is there, and runs `command`.
std::string after_deleting(std::string_view directory, std::string_view command, Shell shell);

/// A command on an indented line, once for each way in which the platform's shells spell it.
std::string command_lines(const std::function<std::string(Shell)>& spell,
                          Platform platform = kThisPlatform);

/// A line of a fix.
std::string command_line(Pieces pieces);
/// The lines of a fix that run a program, or that set or unset a variable.
std::string program_lines(const std::string& path, std::string_view arguments);
std::string set_lines(std::string_view name, std::string_view value,
                      Platform platform = kThisPlatform);
std::string unset_lines(std::string_view name);

}  // namespace torch_arch_guard
