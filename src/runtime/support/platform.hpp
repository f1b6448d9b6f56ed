// This file names the platforms that torch has CUDA builds for, and says which one the code is
// being compiled for.
#pragma once

#include <cstdint>
#include <string>

namespace torch_arch_guard {

/// Platform names an operating system that torch has CUDA builds for. macOS has none, so
/// `kThisPlatform` is kLinux on a Mac: a Mac has a POSIX shell, and the target machines that its
/// user asks about are assumed to run Linux.
enum class Platform : std::uint8_t { kLinux, kWindows };

#ifdef _WIN32
constexpr Platform kThisPlatform = Platform::kWindows;
#else
constexpr Platform kThisPlatform = Platform::kLinux;
#endif
constexpr bool kOnWindows = kThisPlatform == Platform::kWindows;

#ifdef __APPLE__
constexpr bool kOnMac = true;
#else
constexpr bool kOnMac = false;
#endif

/// Returns `path` with backslashes turned into forward slashes on Windows. The project uses UTF-8
/// paths with forward slashes everywhere, so every path from outside goes through this function.
inline std::string with_slashes(std::string path) {
  if constexpr (kOnWindows) {
    for (char& c : path) c = c == '\\' ? '/' : c;
  }
  return path;
}

/// Returns the path of an executable, given its path without an extension: adds ".exe" on Windows.
inline std::string program_file(const std::string& path) {
  return kOnWindows ? path + ".exe" : path;
}

}  // namespace torch_arch_guard
