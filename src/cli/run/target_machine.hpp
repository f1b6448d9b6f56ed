#pragma once

#include <string>

#include "cli/run/entry.hpp"
#include "cli/run/installed.hpp"
#include "runtime/machine/machine.hpp"

/// Judges what a command has installed against the GPUs that the user has or has named.
namespace torch_arch_guard::run {

/// That of --machine or --arch, or else this one. It has no GPU if the driver does not answer.
Machine target_machine(const Options& options);

/// A warning, with the fix, if this distribution is a torch that cannot use those GPUs.
std::string warn_of_new_torch(const Distribution& distribution, const Options& options);

}  // namespace torch_arch_guard::run
