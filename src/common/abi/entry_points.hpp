// This file finds out which Python modules a shared library can be imported as.
#pragma once

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

/// Returns the sorted names of the Python modules for which an ELF or PE library exports an entry
/// point. Throws Error if its symbols are damaged.
Strings python_entry_points(Source& file, const Sections& sections);

}  // namespace torch_arch_guard
