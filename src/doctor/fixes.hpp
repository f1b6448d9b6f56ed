#pragma once

#include <string>
#include <vector>

#include "doctor/environment.hpp"

/// Wording that several checks share.
namespace torch_arch_guard::doctor {

/// "GPU 0: GeForce GT 730, compute capability 3.5", one line for each kind of GPU.
Strings describe_gpus(const std::vector<Device>& devices);
/// "7.5 and 8.6".
std::string list_capabilities(const std::vector<Device>& devices);

/// The command that leaves only these GPUs visible.
std::string keep_only(const std::vector<Device>& devices);
/// The command that takes a folder off LD_LIBRARY_PATH.
std::string without_folder(const Environment& env, const std::string& folder);
/// The best torch for this machine, and the command that installs it.
std::string install_torch(const Environment& env);
/// The commands that build an extension anew for the installed torch, and for `archs` if any.
std::string rebuild(const Environment& env, const Extension& extension, const Images& archs = {});

}  // namespace torch_arch_guard::doctor
