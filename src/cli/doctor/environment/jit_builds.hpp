// This header finds the extensions and lock files that torch's just-in-time (JIT) builds leave in
// their cache directory.
#pragma once

#include <string>
#include <vector>

#include "common/pyenv/packages.hpp"
#include "runtime/binary/libtorch.hpp"

namespace torch_arch_guard::doctor {

/// JitLock stores a lock file that a JIT build is holding, or has left behind.
struct JitLock {
  std::string path;
  long long idle_minutes = 0;  ///< the time since any file in the lock's directory was written
};

struct JitBuilds {
  std::vector<InstalledPackage> packages;
  /// The lock files. This is empty for a torch that releases its locks when their process ends.
  std::vector<JitLock> locks;
};

/// Returns the JIT builds that torch.utils.cpp_extension has cached for this Python and this torch.
JitBuilds find_jit_builds(const PythonEnvironment& python, const Libtorch& torch);

}  // namespace torch_arch_guard::doctor
