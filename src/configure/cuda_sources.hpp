#pragma once

#include <string>

namespace torch_arch_guard {

/// Whether a project's folder has a .cu file of its own: environments, build folders and hidden
/// folders do not count. False for an empty name.
bool has_cuda_sources(const std::string& folder);

}  // namespace torch_arch_guard
