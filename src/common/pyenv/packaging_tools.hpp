// This file recognises pip, uv and other packaging tools by their command lines. It does no I/O.
#pragma once

#include <vector>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Returns whether the command line runs pip or uv, in any of the usual ways.
bool is_installer(const Strings& argv);

/// Returns whether a build makes a wheel to be installed elsewhere, as under `pip wheel` or
/// `uv build`. `ancestors` holds the command lines of the build's ancestor processes, parent first.
bool makes_wheel_for_elsewhere(const std::vector<Strings>& ancestors);

}  // namespace torch_arch_guard
