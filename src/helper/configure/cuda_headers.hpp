#pragma once

#include <string>

#include "runtime/binary/libtorch.hpp"

/// The directories of CUDA's headers that a build does not find by itself.
namespace torch_arch_guard {

/// Below a toolkit's headers. Since CUDA 13, Thrust and CUB are there, and only nvcc knows.
constexpr const char* kHeaderSubdirectory = "cccl";

/// Those of this toolkit, but for `include`, which is all that torch's builder knows.
Strings toolkit_includes(const std::string& home);
/// torch's headers include cuBLAS's, cuSPARSE's and cuSOLVER's. Where the toolkit lacks them, the
/// wheels beside the torch in `root` have them.
Strings wheel_includes(const std::string& root, const Libtorch& torch, const std::string& nvcc);

}  // namespace torch_arch_guard
