// This file implements a compiler launcher that removes given flags from the compiler's command
// line. CMake uses it for arch flags that it can no longer remove from a directory's variables.
#pragma once

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Takes the arguments `FLAG... -- COMMAND...`, and replaces this process with COMMAND after
/// removing the first occurrence of each FLAG from it.
[[noreturn]] void run_without_flags(const Strings& arguments);

}  // namespace torch_arch_guard
