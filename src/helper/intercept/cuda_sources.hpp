// This file searches a project's directory for CUDA sources.
#pragma once

#include <string>

namespace torch_arch_guard {

/// Returns whether there is a .cu file under `directory`, ignoring Python environments, build
/// directories and hidden directories. Returns false if `directory` is an empty string.
bool has_cuda_sources(const std::string& directory);

}  // namespace torch_arch_guard
