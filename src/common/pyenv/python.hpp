#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Whether a Python heeds PYTHONPATH and its kin, through which pip isolates a build.
enum class Variables : std::uint8_t { kHeeded, kIgnored };

/// `python` if it is given, else the first of python3 and python on PATH.
std::string find_python(const std::string& python);

/// The command that runs `script` with `sys` imported, and without the current directory on its
/// path. The script starts with a line break.
Strings python_command(const std::string& program, std::string_view script,
                       const Strings& arguments = {});

/// Runs that command, and splits what it prints at NULs. Start-up hooks may print too, so a script
/// marks each answer and puts it between two. Throws Error if the script fails.
Strings ask_python(const std::string& program, std::string_view script,
                   const Strings& arguments = {}, Variables variables = Variables::kHeeded);

/// Throws the Error for a program that is not a working Python 3.
[[noreturn]] void reject_python(const std::string& program);

/// The directories or files of an installed package, by its import name or its name on PyPI. The
/// package is not imported. Throws Error if it is not installed.
Strings locate_package(const std::string& python, const std::string& name);

}  // namespace torch_arch_guard
