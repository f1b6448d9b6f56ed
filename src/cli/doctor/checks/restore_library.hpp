#pragma once

#include <string>

#include "cli/doctor/environment/environment.hpp"

/// Fixes for one of torch's NVIDIA or Intel libraries that is missing, or of the wrong release.
namespace torch_arch_guard::doctor {

/// Empty unless a variable makes torch load this library in place of its own.
std::string undo_variable(const Environment& env, const std::string& path);
/// How torch gets its own release of one of NVIDIA's libraries again. A name will do for `path`.
std::string restore_library(const Environment& env, const std::string& path);
/// For a cuDNN that was installed with torch, and has no code for the GPU.
std::string replace_cudnn(const Environment& env, const CudaLibrary& library, Arch gpu);

}  // namespace torch_arch_guard::doctor
