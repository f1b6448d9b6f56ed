#pragma once

#include "plan/plan.hpp"

/// Whether any build can work with this torch. Both throw Error, with the fix, if none can.
namespace torch_arch_guard {

/// Both return notices.
Strings check_libtorch(const Request& request, const Machine& machine, const Libtorch& torch);
Strings check_same_cuda(const Machine& machine, const Toolkit& toolkit, const Libtorch& torch);

}  // namespace torch_arch_guard
