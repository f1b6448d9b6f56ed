#pragma once

#include <filesystem>
#include <string>

/// The only way between our paths and std::filesystem's. On Windows its own conversions use a
/// legacy code page, and garble or refuse other names. The platform's process file defines both.
namespace torch_arch_guard::os {

std::filesystem::path to_path(const std::string& text);
/// UTF-8 with forward slashes.
std::string to_text(const std::filesystem::path& path);

}  // namespace torch_arch_guard::os
