#pragma once

#include <string_view>

#include "runtime/arch/arch.hpp"

/// When cuDNN dropped which GPUs. Sources: its support matrix, and the binaries.
namespace torch_arch_guard {

struct LastCudnn {
  std::string_view release;
  Arch oldest_gpu;
};
/// Oldest first.
constexpr LastCudnn kLastCudnns[] = {{"8.7.0.84", {35}}, {"9.10.2.21", {50}}};

/// Of its builds for CUDA 12 and earlier.
inline Arch oldest_gpu_of_cudnn(Version cudnn) {
  for (const LastCudnn& last : kLastCudnns) {
    if (parse_version(last.release).value_or(Version{}) >= cudnn) return last.oldest_gpu;
  }
  return {75};
}

}  // namespace torch_arch_guard
