// This header checks whether any build of an extension can work with the installed torch.

#pragma once

#include <cstdint>

#include "common/arch_plan/plan.hpp"

namespace torch_arch_guard {

/// CudaMatch says how well an nvcc's release matches the CUDA version that torch was built with.
enum class CudaMatch : std::uint8_t {
  kSameRuntime,  ///< nvcc and torch use the same CUDA runtime library
  /// nvcc and torch have the same major CUDA version, but use different runtime libraries. Many
  /// such modules work, so this is only a warning, as it is in torch.utils.cpp_extension.
  kOtherRuntime,
  kOtherMajor,  ///< a different major version, which fails the build
};
/// Compares the CUDA version of `nvcc` with the CUDA version that torch was built with.
CudaMatch compare_cuda_versions(Version nvcc, Version torch);

/// Returns a notice for each GPU that libtorch cannot run on. Throws Error, with the fix, if torch
/// is CPU-only, or if it has code for none of the GPUs and the user did not ask for another
/// machine's archs.
Strings check_libtorch(const Request& request, const Machine& machine, const Libtorch& torch);
/// Returns a notice if the toolkit links a different CUDA runtime than torch does. Throws Error,
/// with the fix, if their major CUDA versions differ.
Strings check_same_cuda(const Machine& machine, const Toolkit& toolkit, const Libtorch& torch);

}  // namespace torch_arch_guard
