// This file recognises errors in the output of compilers and linkers. `run` uses it during a build,
// and `doctor` uses it on logs.
#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// A line that contains one of these phrases is an error from a compiler or a linker.
constexpr std::string_view kErrorMarks[] = {
    "): error",  ": error:",   " : error",           ": fatal error",       "error   :",
    "fatal   :", "ld: cannot", "catastrophic error", "undefined reference", "multiple definition"};

/// These phrases mean that a compiler ran out of memory. They come from the compiler drivers of
/// GCC, nvcc and MSVC, and from their allocators.
constexpr std::string_view kOutOfMemoryMarks[] = {"Killed signal terminated program",
                                                  "internal compiler error: Killed",
                                                  "died due to signal 9",
                                                  "cc1plus: out of memory",
                                                  "virtual memory exhausted",
                                                  "LLVM ERROR: out of memory",
                                                  "compiler is out of heap space",
                                                  "catastrophic error: out of memory"};

inline bool is_compiler_error(std::string_view line) {
  return std::any_of(std::begin(kErrorMarks), std::end(kErrorMarks),
                     [&](std::string_view mark) { return contains(line, mark); });
}

}  // namespace torch_arch_guard
