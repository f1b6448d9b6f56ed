#pragma once

#include <string>

#include "configure/request.hpp"

/// The words with which a person names the compilers of a build.
namespace torch_arch_guard {

/// For the toolkit of this nvcc.
std::string toolkit_setting(const Caller& caller, const std::string& nvcc);
/// The start of that for nvcc's host compiler.
const char* host_setting(const Caller& caller);

}  // namespace torch_arch_guard
