#pragma once

#include <string>

#include "cli/doctor/environment/environment.hpp"

/// Fixes for a library that was built on a newer system than this one.
namespace torch_arch_guard::doctor {

/// How it gets the version of symbols that it needs. `rebuild` is the fix that replaces it instead.
std::string get_symbol_version(const Environment& env, const Unmet& unmet,
                               const std::string& rebuild);

}  // namespace torch_arch_guard::doctor
