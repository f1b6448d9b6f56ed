#pragma once

#include <string>

#include "runtime/support/text.hpp"

/// Reports the CMake builds against torch that ran under `run` without its help.
namespace torch_arch_guard::run {

/// A notice for each such build directory among `directories`.
Strings unreached_cmake_builds(const Strings& directories, const std::string& session);

}  // namespace torch_arch_guard::run
