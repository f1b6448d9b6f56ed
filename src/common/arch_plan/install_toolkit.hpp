#pragma once

#include <string>

#include "common/pyenv/python_environment.hpp"
#include "runtime/binary/libtorch.hpp"
#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// "install CUDA 11.8 with g++ 11 or older".
std::string install_release(Version cuda, Platform platform);
/// The same for the toolkit for these GPUs and this torch.
std::string toolkit_to_install(const Machine& machine, const Libtorch* torch);
std::string toolkit_to_install(Arch arch, Platform platform = kThisPlatform);

/// The release to build with for a torch of this `cuda`: that one, or else the first after it
/// that suits torch and serves the newest GPU.
Version toolkit_release_for(const Machine& machine, Version cuda);
/// The same, but a later one where that suits torch too and only it has a `toolkit_command`.
Version installable_release_for(const Machine& machine, Version cuda);
/// The newest toolkit that a driver for this CUDA fully supports.
Version newest_release_under(Version driver);

/// NVIDIA's wheels have had nvcc itself since CUDA 13. They go into a Python environment.
inline bool toolkit_comes_as_wheels(Version cuda) { return cuda.major >= 13; }
/// The command that installs a release on Linux where the search finds it, with no root. Empty if
/// no installer has it. `python` may be null.
std::string toolkit_command(Version cuda, const PythonEnvironment* python);

}  // namespace torch_arch_guard
