// This header records which cuDNN releases dropped which GPUs. Its sources are cuDNN's support
// matrix and its binaries.

#pragma once

#include <string_view>

#include "runtime/arch/arch.hpp"

namespace torch_arch_guard {

/// LastCudnn stores the last cuDNN release that supports GPUs as old as `oldest_gpu`.
struct LastCudnn {
  std::string_view release;
  Arch oldest_gpu;
};
/// This table lists the last cuDNN release for each group of old GPUs, oldest first.
constexpr LastCudnn kLastCudnns[] = {{"8.7.0.84", {35}}, {"9.10.2.21", {50}}};

/// Returns the oldest GPU that a cuDNN release supports in its builds for CUDA 12 and earlier.
inline Arch oldest_gpu_of_cudnn(Version cudnn) {
  for (const LastCudnn& last : kLastCudnns) {
    if (parse_version(last.release).value_or(Version{}) >= cudnn) return last.oldest_gpu;
  }
  return {75};
}

}  // namespace torch_arch_guard
