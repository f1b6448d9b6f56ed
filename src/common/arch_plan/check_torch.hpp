#pragma once

#include <cstdint>

#include "common/arch_plan/plan.hpp"

/// Whether any build can work with this torch.
namespace torch_arch_guard {

/// How an nvcc's release suits torch's CUDA.
enum class CudaMatch : std::uint8_t {
  kSameRuntime,
  kOtherRuntime,  ///< torch's own builder only warns of this too, and many such modules work
  kOtherMajor,    ///< the build fails
};
CudaMatch match_of(Version nvcc, Version torch);

/// Both return notices, and throw Error, with the fix, if none can.
Strings check_libtorch(const Request& request, const Machine& machine, const Libtorch& torch);
Strings check_same_cuda(const Machine& machine, const Toolkit& toolkit, const Libtorch& torch);

}  // namespace torch_arch_guard
