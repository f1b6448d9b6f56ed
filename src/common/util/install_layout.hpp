#pragma once

#include <string>

#include "common/util/directories.hpp"
#include "common/util/process.hpp"

/// Where cmake/project/install.cmake puts the parts that programs look for, below the prefix.
namespace torch_arch_guard::layout {

/// That of the running command line.
inline std::string own_prefix() { return directory_of(directory_of(os::own_path())); }

constexpr const char* kCMakePackage = "/lib/cmake/TorchArchGuard";
constexpr const char* kHelper = "/libexec/torch-arch-guard/torch-arch-guard-configure";
/// In a wheel, the Python package is the prefix itself.
constexpr const char* kPythonPackage = "/share/torch-arch-guard/python/torch_arch_guard";

constexpr const char* kIfMissing = "Fix: run the program that pip or `cmake --install` installed.";

}  // namespace torch_arch_guard::layout
