// This header tests and edits the list of directories in an environment's LD_LIBRARY_PATH.
#pragma once

#include <string>

#include "cli/doctor/environment/environment.hpp"

namespace torch_arch_guard::doctor {

bool is_on_library_path(const Environment& env, const std::string& directory);

/// Returns the shell command that removes a directory from LD_LIBRARY_PATH.
std::string remove_from_library_path(const Environment& env, const std::string& directory);

}  // namespace torch_arch_guard::doctor
