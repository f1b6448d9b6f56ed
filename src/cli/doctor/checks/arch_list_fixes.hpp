// This header contains the fix for TORCH_CUDA_ARCH_LIST that both the checks and the log analysers
// suggest.
#pragma once

#include <string>

#include "common/util/shell_commands.hpp"

namespace torch_arch_guard::doctor {

constexpr const char* kArchListVariable = "TORCH_CUDA_ARCH_LIST";

inline std::string unset_arch_list_fix() {
  return "Let builds detect the GPUs:" + unset_lines(kArchListVariable);
}

}  // namespace torch_arch_guard::doctor
