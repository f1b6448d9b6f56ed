// This file caches the object file of the guard's runtime, which is the same in every module.
#pragma once

#include "common/util/process.hpp"
#include "helper/launcher/cache.hpp"
#include "helper/launcher/command.hpp"

namespace torch_arch_guard::compile {

/// Compiles a source of the guard's runtime, or copies its object file from the cache if the same
/// code was compiled before with the same compiler and flags.
os::Finished compile_once(const Command& command, const Cache& cache);

}  // namespace torch_arch_guard::compile
