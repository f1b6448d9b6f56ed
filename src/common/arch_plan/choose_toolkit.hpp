// This header ranks the installed CUDA toolkits by how well each suits a build.

#pragma once

#include <vector>

#include "common/arch_plan/plan.hpp"

namespace torch_arch_guard {

/// Returns the installed toolkits that can build the request, best first. A toolkit ranks higher if
/// its output runs natively on the machine's GPUs, then if its plan has fewer notices, then if it
/// has torch's CUDA version. Equal toolkits keep their order in `installed`.
std::vector<Toolkit> usable_toolkits(const std::vector<Toolkit>& installed, const Request& request,
                                     const Machine& machine, const Libtorch* torch);

}  // namespace torch_arch_guard
