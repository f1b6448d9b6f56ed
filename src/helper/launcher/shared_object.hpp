#pragma once

#include "common/util/process.hpp"
#include "helper/launcher/cache.hpp"
#include "helper/launcher/command.hpp"

namespace torch_arch_guard::compile {

/// Compiles a source of the runtime, which is the same in every module, once for each compiler and
/// set of flags.
os::Finished compile_once(const Command& command, const Cache& cache);

}  // namespace torch_arch_guard::compile
