#pragma once

#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard::compile {

/// Raises each -std= of C++ to `standard`. Returns the first one that was lower; empty if none was.
std::string raise_standard(Strings& words, int standard);

}  // namespace torch_arch_guard::compile
