#pragma once

#include <string>

#include "cli/run/installed.hpp"
#include "cli/run/variables.hpp"
#include "runtime/machine/machine.hpp"

/// Judges what a command has installed against the GPUs that the user has or has named.
namespace torch_arch_guard::run {

/// That of --machine or --arch, or else this one. It has no GPU if the driver does not answer.
Machine target_machine(const Wishes& wishes);

/// A warning, with the fix, if this distribution is a torch that cannot use those GPUs.
std::string warn_of_new_torch(const Distribution& distribution, const Wishes& wishes);

}  // namespace torch_arch_guard::run
