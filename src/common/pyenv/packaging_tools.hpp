#pragma once

#include <vector>

#include "runtime/support/text.hpp"

/// Recognises pip, uv and other packaging tools by their command lines. No I/O.
namespace torch_arch_guard {

/// Whether this is pip or uv, started in any of the usual ways.
bool is_installer(const Strings& argv);

/// Whether a build makes a wheel to be installed elsewhere, as under `pip wheel` or `uv build`.
/// `ancestors` has the command lines of the processes above the build, nearest first.
bool makes_wheel_for_elsewhere(const std::vector<Strings>& ancestors);

}  // namespace torch_arch_guard
