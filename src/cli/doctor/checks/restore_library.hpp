// This header writes the fixes for an NVIDIA or Intel library that torch needs, and that is missing
// or has the wrong version.
#pragma once

#include <string>

#include "cli/doctor/environment/environment.hpp"

namespace torch_arch_guard::doctor {

/// Returns the fix if LD_PRELOAD or LD_LIBRARY_PATH makes torch load the library at `path` instead
/// of the copy installed with torch. Returns an empty string otherwise.
std::string undo_library_override(const Environment& env, const std::string& path);
/// Returns the fix that gives torch the version of a library that it was installed with. `path` may
/// also be just the library's file name.
std::string restore_library(const Environment& env, const std::string& path);
/// Returns the fix for a cuDNN that was installed with torch but has no code for the GPU.
std::string replace_cudnn(const Environment& env, const CudaLibrary& library, Arch gpu);

}  // namespace torch_arch_guard::doctor
