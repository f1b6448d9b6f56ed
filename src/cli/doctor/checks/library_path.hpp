#pragma once

#include <string>

#include "cli/doctor/environment/environment.hpp"

/// The directories of an environment's LD_LIBRARY_PATH.
namespace torch_arch_guard::doctor {

bool is_on_library_path(const Environment& env, const std::string& directory);

/// The command that takes a directory off LD_LIBRARY_PATH.
std::string without_directory(const Environment& env, const std::string& directory);

}  // namespace torch_arch_guard::doctor
