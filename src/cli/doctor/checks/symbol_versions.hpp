// This header writes the fix for a library that needs a newer glibc or libstdc++ than the system
// has, or another version of a CUDA library.
#pragma once

#include <string>

#include "cli/doctor/environment/environment.hpp"

namespace torch_arch_guard::doctor {

/// Returns the fix for a library that needs a missing symbol version. `rebuild` is the fix that
/// replaces that library, which is used when the provider of the symbols cannot simply be updated.
std::string symbol_version_fix(const Environment& env, const UnmetImport& unmet,
                               const std::string& rebuild);

}  // namespace torch_arch_guard::doctor
