#pragma once

#include <string>

#include "doctor/environment.hpp"

/// The folders of an environment's LD_LIBRARY_PATH.
namespace torch_arch_guard::doctor {

bool is_on_library_path(const Environment& env, const std::string& folder);

/// The command that takes a folder off LD_LIBRARY_PATH.
std::string without_folder(const Environment& env, const std::string& folder);

}  // namespace torch_arch_guard::doctor
