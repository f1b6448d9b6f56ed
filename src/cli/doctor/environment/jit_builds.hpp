#pragma once

#include <string>
#include <vector>

#include "common/pyenv/packages.hpp"
#include "runtime/binary/libtorch.hpp"

/// What torch's just-in-time builds leave in its cache.
namespace torch_arch_guard::doctor {

struct JitLock {
  std::string path;
  long long idle_minutes = 0;  ///< since anything in its directory was written
};

struct JitBuilds {
  std::vector<InstalledPackage> packages;
  std::vector<JitLock> locks;  ///< none under a torch whose locks end with their processes
};

/// Those of torch's builder, for this Python and torch.
JitBuilds find_jit_builds(const PythonEnvironment& python, const Libtorch& torch);

}  // namespace torch_arch_guard::doctor
