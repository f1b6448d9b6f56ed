// This file formats the options and variables that error messages suggest for choosing a compiler.
#pragma once

#include <string>

#include "helper/configure/request.hpp"

namespace torch_arch_guard {

/// Returns the CMake option or the environment variables that make a build use this nvcc.
std::string toolkit_setting(const Caller& caller, const std::string& nvcc);
/// Returns the CMake option or the environment variables that make `gxx` nvcc's host compiler.
std::string host_setting(const Caller& caller, const std::string& gxx);

}  // namespace torch_arch_guard
