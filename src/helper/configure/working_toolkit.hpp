// This file checks that a build's toolkit can compile for the requested archs.
#pragma once

#include "helper/configure/request.hpp"

namespace torch_arch_guard {

/// Returns the toolkit of the caller's nvcc, if a plan can be made with it. Otherwise it throws
/// Error, whose message names an installed toolkit that would work, if there is one.
/// `compiler_error` is the reason why detection chose no nvcc, and may be empty.
Toolkit working_toolkit(const Caller& caller, const Machine& machine,
                        const std::string& compiler_error, const Libtorch* torch);

}  // namespace torch_arch_guard
