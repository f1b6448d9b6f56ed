// This header chooses a CUDA toolkit for the user to install, and formats that advice.

#pragma once

#include <string>

#include "common/pyenv/python_environment.hpp"
#include "runtime/binary/libtorch.hpp"
#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// Returns advice that names a CUDA release and a host compiler for it, such as "install CUDA 11.8
/// with g++ 11 or older".
std::string install_release(Version cuda, Platform platform);
/// Returns advice on which toolkit to install for this torch and the machine's GPUs. `torch` may be
/// null.
std::string toolkit_to_install(const Machine& machine, const Libtorch* torch);
/// Returns advice on which toolkit to install in order to build for `arch`.
std::string toolkit_to_install(Arch arch, Platform platform = kThisPlatform);

/// Returns the toolkit release to use with a torch that was built for `cuda`. The result is `cuda`
/// itself, unless only a later release with the same CUDA runtime can build for the newest GPU.
Version toolkit_release_for(const Machine& machine, Version cuda);
/// Returns `toolkit_release_for`, or a later release with the same CUDA runtime if only the later
/// release has a `toolkit_command`.
Version installable_release_for(const Machine& machine, Version cuda);
/// Returns the newest toolkit release that a driver fully supports. `driver` is the driver's CUDA
/// version.
Version newest_release_under(Version driver);

/// Returns whether this toolkit release can be installed into a Python environment from NVIDIA's
/// wheels, which have included nvcc since CUDA 13.
inline bool toolkit_comes_as_wheels(Version cuda) { return cuda.major >= 13; }
/// Returns the Linux command that installs a toolkit release without root, in a place that toolkit
/// detection searches. The result is empty if neither pip nor conda has the release. `python` may
/// be null.
std::string toolkit_command(Version cuda, const PythonEnvironment* python);

}  // namespace torch_arch_guard
