#pragma once

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// `FLAG... -- COMMAND...`: a compiler launcher that drops each flag's first occurrence.
[[noreturn]] void run_without(const Strings& words);

}  // namespace torch_arch_guard
