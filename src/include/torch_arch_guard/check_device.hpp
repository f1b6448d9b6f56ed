// This file declares the public checks that C++ code can make before it launches a kernel. `index`
// is a CUDA device ordinal. The first call for an ordinal initialises CUDA and queries that device;
// later calls cost one atomic load. All functions are thread-safe.
#pragma once

#include <stdexcept>

#include "torch_arch_guard/detail/api.hpp"

namespace torch_arch_guard {

/// ArchError is thrown when GPU code cannot run. `what()` names the GPU, the binary that lacks code
/// for it, and the fix.
class TORCH_ARCH_GUARD_LOCAL ArchError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws ArchError if this module or libtorch certainly cannot run on the device. Call it before a
/// kernel launch. Only the policy `off` disables it.
TORCH_ARCH_GUARD_LOCAL void check_device(int index);

/// Returns false if this module's kernels certainly cannot run on the device, regardless of the
/// policy.
TORCH_ARCH_GUARD_LOCAL bool runs_on_device(int index);

/// Returns whether the sources of a `torch_arch_guard_source_archs` group are known to run on the
/// device. Throws ArchError if there is no such group.
TORCH_ARCH_GUARD_LOCAL bool group_runs_on_device(const char* group, int index);

/// Runs the import guard's check in a C++ program: checks this program and libtorch against all
/// visible GPUs, without initialising CUDA. Throws ArchError where an import would fail. Otherwise
/// returns the warning, which is usually empty and stays valid until this thread's next call.
TORCH_ARCH_GUARD_LOCAL const char* check_program();

}  // namespace torch_arch_guard
