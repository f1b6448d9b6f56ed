// This header says whether the NVRTC of a torch build can compile for a GPU.
//
// torch compiles TorchScript's fused kernels with NVRTC at run time, and from 1.12 on also ops such
// as `prod`. It asks NVRTC for the GPU's own arch, so these kernels fail on a GPU that is newer
// than NVRTC, even where torch's prebuilt SASS runs.

#pragma once

#include <string_view>

#include "runtime/arch/arch.hpp"

namespace torch_arch_guard {

/// Returns whether torch's run-time compilation works on `gpu`. `torch` is a version such as
/// "1.12.1", and `cuda` is the CUDA release that torch was built with.
bool nvrtc_accepts(std::string_view torch, Version cuda, Arch gpu);

}  // namespace torch_arch_guard
