#pragma once

#include "helper/configure/request.hpp"

namespace torch_arch_guard {

/// The caller's toolkit, if a plan exists for it. The error names an installed one that would do.
/// `no_compiler` is the survey's.
Toolkit working_toolkit(const Caller& caller, const Machine& machine,
                        const std::string& no_compiler, const Libtorch* torch);

}  // namespace torch_arch_guard
