#pragma once

#include <cstdint>
#include <string>

namespace torch_arch_guard {

/// The systems that torch has CUDA builds for. A Mac is none of them. Its shell is Linux's, and so
/// are the machines that it asks about unless it says otherwise, so `kThisPlatform` is Linux there.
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

/// Paths are UTF-8 with forward slashes on every platform. Those from outside pass through here.
inline std::string with_slashes(std::string path) {
  if constexpr (kOnWindows) {
    for (char& c : path) c = c == '\\' ? '/' : c;
  }
  return path;
}

/// The file of a program, from its path without an extension.
inline std::string program_file(const std::string& path) {
  return kOnWindows ? path + ".exe" : path;
}

}  // namespace torch_arch_guard
