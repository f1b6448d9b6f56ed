// Reports the CMake builds that use torch and ran under `run`, but that `run` did not intercept.
#pragma once

#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard::run {

/// Returns a notice for each of `directories` that holds a CMake build that uses torch, and was
/// configured or built during the session without `run`'s hooks.
Strings unintercepted_cmake_builds(const Strings& directories, const std::string& session);

}  // namespace torch_arch_guard::run
