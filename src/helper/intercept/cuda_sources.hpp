#pragma once

#include <string>

namespace torch_arch_guard {

/// Whether a project's directory has a .cu file of its own: environments, build directories and
/// hidden directories do not count. False for an empty name.
bool has_cuda_sources(const std::string& directory);

}  // namespace torch_arch_guard
