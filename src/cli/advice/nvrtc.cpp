#include "cli/advice/nvrtc.hpp"

#include <utility>

#include "cli/advice/torch_builds.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard {
namespace {

// ArchCap records a cap that torch applies from version `first_torch`.`first_patch` on: with an
// NVRTC from `first_cuda` to `last_cuda`, torch asks for the PTX of `newest_arch` on any newer GPU.
struct ArchCap {
  Version first_cuda;
  Version last_cuda;
  Arch newest_arch;
  Version first_torch;
  int first_patch;
};

// Source: codegenOutputQuery in pytorch/pytorch, aten/src/ATen/native/cuda/jit_utils.cpp and
// torch/csrc/jit/codegen/fuser/cuda/fused_kernel.cpp. PyTorch's pull requests 48151 and 87618 added
// the last two rows. torch has no cap for CUDA 11.8 or later.
constexpr ArchCap kArchCaps[] = {
    {{9, 0}, {9, 2}, {72}, {1, 0}, 0},
    {{10, 0}, {10, 2}, {75}, {1, 0}, 0},
    {{11, 0}, {11, 0}, {80}, {1, 7}, 1},
    {{11, 1}, {11, 7}, {86}, {1, 13}, 0},
};

}  // namespace

bool nvrtc_accepts(std::string_view torch, Version cuda, Arch gpu) {
  const std::pair release(parse_version(torch).value_or(Version{}), patch_of(torch).value_or(0));
  for (const ArchCap& cap : kArchCaps) {
    if (cuda >= cap.first_cuda && cap.last_cuda >= cuda && cap.newest_arch < gpu &&
        release >= std::pair(cap.first_torch, cap.first_patch)) {
      return true;
    }
  }
  // NVRTC knows the same archs as the nvcc of its release.
  return may_build(cuda, gpu);
}

}  // namespace torch_arch_guard
