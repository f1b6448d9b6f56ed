#pragma once

#include "runtime/support/text.hpp"

namespace torch_arch_guard::compile {

/// Stands in front of a compiler, for every kind of build, and returns the compiler's exit code.
///
///   --directory=DIR [OPTION...] [LAUNCHER...] -- COMPILER ARGUMENT...
///
///   --directory=DIR        the target's own; those of one build lie side by side
///   --torch=DIR         the torch package
///   --project=DIR       the top of the sources
///   --cuda-sources=N    how many nvcc may run at once
///   --fast=VALUE        TORCH_ARCH_GUARD_FAST when the build was set up: a change builds anew
///   --legacy=DIR        the shims for what torch has removed; a low -std= is raised too,
///                       for a source that includes torch's headers and fails with it
///   --if-needed         only sources that need those stand-ins get them
///   --runtime           the source is the runtime's
int launch(const Strings& words);

}  // namespace torch_arch_guard::compile
