// This shim replaces TH's removed error and assertion macros. They take printf-style formats, and
// throw an exception that Python sees as RuntimeError.
#pragma once

#include <c10/util/Exception.h>

#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <string>

namespace torch_arch_guard {
namespace legacy {

inline std::string formatted(const char* format, ...) {
  char text[2048];
  std::va_list values;
  va_start(values, format);
  std::vsnprintf(text, sizeof text, format, values);
  va_end(values);
  return text;
}

}  // namespace legacy
}  // namespace torch_arch_guard

#define THError(...) TORCH_CHECK(false, ::torch_arch_guard::legacy::formatted(__VA_ARGS__))
#define THArgCheck(holds, position, ...)                  \
  TORCH_CHECK(holds, "invalid argument ", position, ": ", \
              ::torch_arch_guard::legacy::formatted(__VA_ARGS__))
#define THAssert(holds) TORCH_CHECK(holds, "Assertion `" #holds "' failed.")
#define THAssertMsg(holds, ...)                         \
  TORCH_CHECK(holds, "Assertion `" #holds "' failed. ", \
              ::torch_arch_guard::legacy::formatted(__VA_ARGS__))
