#pragma once

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

/// The Python modules that an ELF or PE library exports an entry point for, sorted. Throws
/// Error if its symbols are damaged.
Strings python_entry_points(Source& file, const Sections& sections);

}  // namespace torch_arch_guard
