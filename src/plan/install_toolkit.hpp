#pragma once

#include <string>

#include "runtime/binary/libtorch.hpp"
#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// "install CUDA 11.8 with g++ 11 or older": the toolkit for these GPUs and this torch.
std::string toolkit_to_install(const Machine& machine, const Libtorch* torch);
std::string toolkit_to_install(Arch arch, Platform platform = kThisPlatform);

}  // namespace torch_arch_guard
