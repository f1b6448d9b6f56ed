// This file classifies NVIDIA's libraries by their file names and symbols.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/version.hpp"

namespace torch_arch_guard {

/// Returns the product that a library belongs to: "cudnn" for libcudnn_ops.so.9 or cudnn64_9.dll.
/// Returns an empty view unless the file is one of NVIDIA's CUDA libraries; the driver's libraries
/// do not count.
std::string_view cuda_family(std::string_view file_name);
inline bool is_cuda_library(std::string_view name) { return !cuda_family(name).empty(); }
/// Returns whether a library holds NVIDIA's general kernels, which are built for exactly the GPUs
/// that its release supports. Most other NVIDIA libraries are no guide to that: they hold kernels
/// for single archs, including some for GPUs that the release has dropped.
bool holds_general_kernels(std::string_view file_name);
/// Returns whether a library holds general kernels that a program needs even with a single GPU.
/// That excludes NCCL.
inline bool holds_vital_kernels(std::string_view file_name) {
  return holds_general_kernels(file_name) && cuda_family(file_name) != "nccl";
}

/// Returns whether `name`, such as "curand_static", is a static NVIDIA library that chooses among
/// its fatbins at run time. Each fatbin of such a library supports only some GPUs.
bool is_nvidia_static_library(std::string_view name);

/// Returns the start of the name of the library that defines a symbol: "libnccl" for
/// ncclCommRegister. Returns an empty view unless the symbol belongs to NVIDIA's libraries or
/// Intel's MKL.
std::string_view library_for_symbol(std::string_view symbol);

/// Returns the CUDA release that a directory of libraries belongs to, judging by the file name of
/// its libcudart, or else by a component such as cuda-12.4 in its path.
std::optional<Version> cuda_of_directory(const std::string& directory);

}  // namespace torch_arch_guard
