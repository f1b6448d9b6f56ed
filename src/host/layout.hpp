#pragma once

/// Where cmake/project/install.cmake puts the parts that programs look for, below the prefix.
namespace torch_arch_guard::layout {

constexpr const char* kCMakePackage = "/lib/cmake/TorchArchGuard";
/// In a wheel, the Python package is the prefix itself.
constexpr const char* kPythonPackage = "/share/torch-arch-guard/python/torch_arch_guard";

constexpr const char* kIfMissing = "Fix: run the program that pip or `cmake --install` installed.";

}  // namespace torch_arch_guard::layout
