#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/inspect/contents.hpp"

namespace torch_arch_guard {

/// A kernel's or a host symbol's C++ name; the symbol itself if it has none.
std::string demangled(const std::string& symbol);

/// The distinct kernels of these units, demangled on all cores, and sorted.
Strings demangled_kernels(const std::vector<const CodeUnit*>& units);

/// Drops every kernel that does not match, so that a verdict is about the rest. The pattern is any
/// part of a mangled or demangled name; spaces do not count, and `*` or `...` stands for any text.
/// Returns whether any is left.
bool keep_matching_kernels(Contents& file, std::string_view pattern);

}  // namespace torch_arch_guard
