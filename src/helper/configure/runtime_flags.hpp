#pragma once

#include "helper/configure/request.hpp"

/// How the runtime is built into a module.
namespace torch_arch_guard {

/// These follow the project's flags, and so win over them.
Strings runtime_flags(const Caller& caller);
/// For torch's builder. CMake knows these libraries for the system that it builds for.
Strings runtime_link_flags(const Caller& caller);

}  // namespace torch_arch_guard
