#pragma once

#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

/// Small questions about files, none of which fails.
namespace torch_arch_guard {

/// The paths in `directory` whose names start with `prefix`, sorted.
Strings entries_of(const std::string& directory, std::string_view prefix = "");
std::string name_of(const std::string& path);
std::string directory_of(const std::string& path);
/// `path` if it starts with a slash, and otherwise that path below `base`. No I/O.
std::string resolved(const std::string& path, const std::string& base);
/// With links resolved, as far as the path exists.
std::string real_path(const std::string& path);
/// The file that a shell would run for this word; empty if there is none.
std::string find_program(const std::string& word);
/// Also of the kernel's files, which report no size.
std::string first_line(const std::string& path);
/// Whether two libraries are copies of each other, going by their sizes and both ends.
bool same_library(const std::string& first, const std::string& second);

}  // namespace torch_arch_guard
