// A macro that is only tested is missed by no compiler.
#include <torch/extension.h>

// After torch's.
#include "macros.hpp"

#define MAJOR TORCH_VERSION_MAJOR

std::vector<std::string> macros_found() {
  return {
      IN_OWN_HEADER,
#ifdef TORCH_MODULE
      "TORCH_MODULE",
#endif
#if defined(AT_DISPATCH_FLOATING_TYPES)
      "AT_DISPATCH_FLOATING_TYPES",
#endif
#if MAJOR > 0
      "TORCH_VERSION_MAJOR",
#endif
#ifdef AT_PER_OPERATOR_HEADERS
      "AT_PER_OPERATOR_HEADERS",
#endif
  };
}
