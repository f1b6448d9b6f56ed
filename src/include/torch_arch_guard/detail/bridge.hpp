#pragma once

#include <cstddef>

#include "torch_arch_guard/detail/api.hpp"

/// What the import hook asks of the runtime. Not for users.
namespace torch_arch_guard {
namespace detail {

/// A JSON value. Its children follow it directly, each with its own descendants.
struct Node {
  enum Kind : char { kNull, kTrue, kFalse, kNumber, kString, kArray, kObject } kind;
  const char* key;  ///< within an object
  const char* text;
  std::size_t children;
};

struct ImportDecision {
  bool refuse;
  const char* message;  ///< empty if there is nothing to say
  const Node* report;
};

// Results last until this thread's next call.
TORCH_ARCH_GUARD_LOCAL ImportDecision decide_import();
TORCH_ARCH_GUARD_LOCAL const Node* manifest_nodes();
TORCH_ARCH_GUARD_LOCAL const Node* report_nodes();

}  // namespace detail
}  // namespace torch_arch_guard
