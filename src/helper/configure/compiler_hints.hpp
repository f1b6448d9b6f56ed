#pragma once

#include <string>

#include "helper/configure/request.hpp"

/// The words with which a person names the compilers of a build.
namespace torch_arch_guard {

/// For the toolkit of this nvcc.
std::string toolkit_setting(const Caller& caller, const std::string& nvcc);
/// For nvcc's host compiler.
std::string host_setting(const Caller& caller, const std::string& gxx);

}  // namespace torch_arch_guard
