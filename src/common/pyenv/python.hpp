// This file finds a Python interpreter and runs small scripts in it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Variables says whether a Python process uses or ignores (-E) PYTHONPATH and the other PYTHON*
/// variables, which pip sets to isolate a build.
enum class Variables : std::uint8_t { kUsed, kIgnored };

/// Returns `python` if it is not empty, and otherwise the first python3 or python on PATH. Throws
/// Error if there is none.
std::string find_python(const std::string& python);

/// Returns the command that runs `script` with `sys` imported, and without the current directory on
/// sys.path. `script` must start with a line break.
Strings python_command(const std::string& program, std::string_view script,
                       const Strings& arguments = {});

/// Runs `script` as `python_command` does, and returns its output split at NUL bytes. Python's
/// start-up hooks may print too, so the script should label each answer and put a NUL before and
/// after it. Throws Error if the script fails.
Strings run_python_script(const std::string& program, std::string_view script,
                          const Strings& arguments = {}, Variables variables = Variables::kUsed);

/// Throws an Error that says that `program` is not a working Python 3.
[[noreturn]] void reject_python(const std::string& program);

/// Returns the directories or files of an installed package, given its import name or its name on
/// PyPI. The package is not imported. Throws Error if it is not installed.
Strings locate_package(const std::string& python, const std::string& name);

}  // namespace torch_arch_guard
