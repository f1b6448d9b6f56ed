// This file checks that pruning keeps macros that are only tested. Losing one gives no error.
#include <torch/extension.h>

// This header must come after torch's, because it tests one of their macros.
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
