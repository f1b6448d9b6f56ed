#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/version.hpp"

/// What the names of NVIDIA's libraries tell.
namespace torch_arch_guard {

/// "cudnn" for libcudnn_ops.so.9 or cudnn64_9.dll. Empty unless NVIDIA ships it with CUDA; the
/// driver's own libraries are not among those.
std::string_view cuda_family(std::string_view file_name);
inline bool is_cuda_library(std::string_view name) { return !cuda_family(name).empty(); }
/// Most of NVIDIA's files hold kernels for single archs, and keep some for GPUs that their release
/// has dropped. These hold the general ones, which are built for exactly the supported GPUs.
bool holds_general_kernels(std::string_view file_name);
/// Those of them that a program needs even on one GPU.
inline bool holds_vital_kernels(std::string_view file_name) {
  return holds_general_kernels(file_name) && cuda_family(file_name) != "nccl";
}

/// By a name such as "curand_static": those that choose among their fatbins at run time, so that
/// each serves only some GPUs.
bool is_nvidias_static_library(std::string_view name);

/// How the name starts of the library that defines such a symbol: "libnccl" for ncclCommRegister.
/// Empty if it is not one of NVIDIA's or Intel's.
std::string_view library_for_symbol(std::string_view symbol);

/// The CUDA release that a directory of libraries belongs to, by its runtime's name or its own.
std::optional<Version> cuda_of_directory(const std::string& directory);

}  // namespace torch_arch_guard
