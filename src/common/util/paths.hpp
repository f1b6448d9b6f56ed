// This file converts between the project's UTF-8 path strings and std::filesystem::path. Always use
// these functions: on Windows, the standard conversions use a legacy code page, and garble or
// reject other names. process_posix.cpp and process_windows.cpp define them.
#pragma once

#include <filesystem>
#include <string>

namespace torch_arch_guard::os {

std::filesystem::path to_path(const std::string& text);
/// Returns `path` as UTF-8 with forward slashes.
std::string to_text(const std::filesystem::path& path);

}  // namespace torch_arch_guard::os
