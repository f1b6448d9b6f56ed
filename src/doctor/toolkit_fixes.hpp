#pragma once

#include <string>

#include "doctor/environment.hpp"
#include "doctor/finding.hpp"

/// Fixes for a toolkit that is missing, or that cannot serve.
namespace torch_arch_guard::doctor {

/// Sentence and commands that install a toolkit and point the shell at it.
std::string get_toolkit(const Environment& env, const std::string& advice, Version cuda);
std::string use_toolkit(const Environment& env, const std::string& home);
/// Why nvcc fails on glibc's declarations, and what to do about it.
Finding glibc_clash(const Environment& env, Strings evidence);

}  // namespace torch_arch_guard::doctor
