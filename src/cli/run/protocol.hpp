#pragma once

#include "runtime/support/json.hpp"

namespace torch_arch_guard::run {

/// What the Python package asks on behalf of `run` and `enable()`. It is no public interface.
///
///   begin | summary DIRECTORY | replace TORCH VERSION SOURCE
///   (before | after) LIBRARY PYTHON VERSION TORCH
Json answer(const Strings& words);

}  // namespace torch_arch_guard::run
