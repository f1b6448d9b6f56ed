// This header says which GPUs Triton supports, and which ptxas Triton uses for them.
#pragma once

#include <string>

#include "runtime/arch/arch.hpp"

namespace torch_arch_guard::doctor {

constexpr Arch kOldestForTriton = {70};
constexpr const char* kPtxasVariable = "TRITON_PTXAS_PATH";
/// For this arch and newer ones, Triton uses a separate ptxas-blackwell, if it bundles one.
constexpr Arch kFirstBlackwell = {100};
constexpr const char* kBlackwellPtxasVariable = "TRITON_PTXAS_BLACKWELL_PATH";

/// Returns advice to point Triton at another ptxas. The advice names no CUDA version, because it is
/// for errors in a log, where the GPU may be unknown.
inline std::string set_triton_ptxas_fix() {
  return concat(
      {"Set ", kPtxasVariable, ", and from compute capability ", to_string(kFirstBlackwell), " on ",
       kBlackwellPtxasVariable,
       " too, to the ptxas of a toolkit that knows the GPU and is no newer than the driver."});
}

}  // namespace torch_arch_guard::doctor
