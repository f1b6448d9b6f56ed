#pragma once

#include <stdexcept>

#include "torch_arch_guard/detail/api.hpp"

/// Checks for C++ code. `index` is a CUDA ordinal. The first call for an ordinal initialises CUDA
/// and asks it about that device; later calls cost one load. All are thread-safe.
namespace torch_arch_guard {

/// `what()` names the GPU, the binary that lacks code, and the fix.
class TORCH_ARCH_GUARD_LOCAL ArchError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws ArchError if this module or libtorch surely cannot run on the device. Call it before a
/// launch. Only the policy `off` silences it.
TORCH_ARCH_GUARD_LOCAL void check_device(int index);

/// False if this module's own kernels surely cannot run on the device, whatever the policy.
TORCH_ARCH_GUARD_LOCAL bool runs_on_device(int index);

/// Whether the sources of a `torch_arch_guard_source_archs` group are known to run on the device.
/// Throws ArchError if there is no such group.
TORCH_ARCH_GUARD_LOCAL bool group_runs_on_device(const char* group, int index);

/// What an import does, for programs: judges this program and libtorch on all visible GPUs without
/// initialising CUDA. Throws ArchError where an import would fail, and otherwise returns the
/// warning, which is usually empty. The text lasts until this thread calls again.
TORCH_ARCH_GUARD_LOCAL const char* check_program();

}  // namespace torch_arch_guard
