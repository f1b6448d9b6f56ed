#pragma once

#include <string>

#include "runtime/arch/arch.hpp"

/// Which GPUs Triton serves, and with which of its assemblers.
namespace torch_arch_guard::doctor {

constexpr Arch kOldestForTriton = {70};
constexpr const char* kPtxasVariable = "TRITON_PTXAS_PATH";
/// From here on a second ptxas takes over, where Triton has one.
constexpr Arch kFirstBlackwell = {100};
constexpr const char* kBlackwellPtxasVariable = "TRITON_PTXAS_BLACKWELL_PATH";

/// The fix where only a log tells of the GPU.
inline std::string name_other_ptxas() {
  return concat(
      {"Set ", kPtxasVariable, ", and from compute capability ", to_string(kFirstBlackwell), " on ",
       kBlackwellPtxasVariable,
       " too, to the ptxas of a toolkit that knows the GPU and is no newer than the driver."});
}

}  // namespace torch_arch_guard::doctor
