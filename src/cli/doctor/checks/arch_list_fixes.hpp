#pragma once

#include <string>

#include "common/util/shell_commands.hpp"

/// Fixes for torch's list of archs, which a check and a log may each arrive at.
namespace torch_arch_guard::doctor {

constexpr const char* kArchListVariable = "TORCH_CUDA_ARCH_LIST";

inline std::string drop_arch_list() {
  return "Let builds detect the GPUs:" + unset_lines(kArchListVariable);
}

}  // namespace torch_arch_guard::doctor
