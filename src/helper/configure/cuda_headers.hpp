// This file finds the directories of CUDA headers that a build would not search by default.
#pragma once

#include <string>

#include "runtime/binary/libtorch.hpp"

namespace torch_arch_guard {

/// The subdirectory of a toolkit's headers that holds Thrust and CUB since CUDA 13. nvcc searches
/// it by default, but the host compiler does not.
constexpr const char* kHeaderSubdirectory = "cccl";

/// Returns the header directories of the toolkit in `home`, except for `home`/include, which
/// torch's builder adds by itself.
Strings toolkit_includes(const std::string& home);
/// Returns the header directories of the NVIDIA wheels that are installed beside the torch in
/// `root`. torch's headers include those of cuBLAS, cuSPARSE and cuSOLVER, which a toolkit may
/// lack.
Strings wheel_includes(const std::string& root, const Libtorch& torch, const std::string& nvcc);

}  // namespace torch_arch_guard
