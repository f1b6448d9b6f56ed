// This file lists the flags with which the guard's runtime is compiled and linked into a module.
#pragma once

#include "helper/configure/request.hpp"

namespace torch_arch_guard {

/// Returns the compiler flags for the runtime. They come after the project's flags on the command
/// line, and so override them.
Strings runtime_flags(const Caller& caller);
/// Returns the linker flags that torch's builder needs for the runtime. CMake does not use them,
/// because it knows which libraries its target system needs.
Strings runtime_link_flags(const Caller& caller);

}  // namespace torch_arch_guard
