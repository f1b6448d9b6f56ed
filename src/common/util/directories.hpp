// This file provides small helpers for paths, directories and files. None of them throws Error.
#pragma once

#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Returns the sorted paths of the entries in `directory` whose names start with `prefix`.
Strings entries_of(const std::string& directory, std::string_view prefix = "");
/// Returns the last component of a path.
std::string name_of(const std::string& path);
/// Returns a path without its last component.
std::string directory_of(const std::string& path);
/// Returns `path` unchanged if it starts with a slash, and otherwise joins it to `base`. Does no
/// I/O.
std::string resolved(const std::string& path, const std::string& base);
/// Returns `path` with symbolic links resolved, as far as the path exists.
std::string real_path(const std::string& path);
/// Returns the file that a shell would run for the command name `name`, or an empty string if there
/// is none.
std::string find_program(const std::string& name);
/// Returns the first line of a file. This also works for files in /proc and /sys, which do not
/// report their real size.
std::string first_line(const std::string& path);
/// Returns whether two libraries are copies of each other, judging by their sizes and their first
/// and last 64 KiB.
bool same_library(const std::string& first, const std::string& second);

}  // namespace torch_arch_guard
