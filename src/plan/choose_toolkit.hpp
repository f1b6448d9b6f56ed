#pragma once

#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace torch_arch_guard {

/// The toolkits for which a plan exists, best first: those whose output runs natively here, then
/// those of torch's own CUDA version, then in the order given.
std::vector<Toolkit> usable_toolkits(const std::vector<Toolkit>& installed, const Request& request,
                                     const Machine& machine, const Libtorch* torch);

/// "install CUDA 11.8 with g++ 11 or older": the toolkit for these GPUs and this torch.
std::string toolkit_to_install(const Machine& machine, const Libtorch* torch);
std::string toolkit_to_install(Arch arch, Platform platform = kThisPlatform);

}  // namespace torch_arch_guard
