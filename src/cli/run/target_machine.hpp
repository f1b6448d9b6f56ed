// Determines which GPUs a command under `run` is building for, and checks a newly installed torch
// against them.
#pragma once

#include <string>

#include "cli/run/activate_hooks.hpp"
#include "cli/run/installed.hpp"
#include "runtime/machine/machine.hpp"

namespace torch_arch_guard::run {

/// Returns the machine that --arch or --machine describes, or else the local machine. The local
/// machine has no GPUs if its driver does not answer.
Machine target_machine(const Options& options);

/// Returns a warning, with the fix, if `distribution` is a torch that cannot use the GPUs of
/// `target_machine`. Returns an empty string otherwise.
std::string warning_about_new_torch(const Distribution& distribution, const Options& options);

}  // namespace torch_arch_guard::run
