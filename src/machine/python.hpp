#pragma once

#include <string>

#include "support/text.hpp"

namespace torch_arch_guard {

/// `python` if it is given, else the first of python3 and python on PATH.
std::string find_python(const std::string& python);

/// The folders or files of an installed package, by its import name or its name on PyPI. The
/// package is not imported. Throws Error if it is not installed.
Strings locate_package(const std::string& python, const std::string& name);

}  // namespace torch_arch_guard
