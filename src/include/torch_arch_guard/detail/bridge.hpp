// This file declares the functions through which the import hook calls the runtime. They are not
// part of the public API.
#pragma once

#include <cstddef>

#include "torch_arch_guard/detail/api.hpp"

namespace torch_arch_guard {
namespace detail {

/// Node stores one JSON value in a flat array, in pre-order: each of its children follows it,
/// together with that child's descendants.
struct Node {
  enum Kind : char { kNull, kTrue, kFalse, kNumber, kString, kArray, kObject } kind;
  const char* key;  ///< the member's name, if the parent is an object
  const char* text;
  std::size_t children;
};

/// ImportDecision stores whether to refuse an import, and the texts to show.
struct ImportDecision {
  bool refuse;
  /// The error or warning; empty if there is none, or if another module has shown the same warning.
  const char* message;
  /// A one-line summary of a refusal, for stderr; empty if this package has already printed one.
  const char* headline;
  const Node* report;
};

/// This is the attribute of `sys` through which guarded modules share their state.
constexpr char kProcessStateName[] = "_torch_arch_guard_state_1";
/// Returns the shared state that this module currently uses, as an opaque pointer.
TORCH_ARCH_GUARD_LOCAL void* current_process_state();
/// Makes this module use `state`, which came from some module's `current_process_state`.
TORCH_ARCH_GUARD_LOCAL void use_process_state(void* state);

/// Starts detecting the GPUs in the background, unless the policy or the environment makes that
/// unnecessary.
TORCH_ARCH_GUARD_LOCAL void begin_probe();
/// Waits for the GPU detection for at most this long. Returns true if it has finished, has timed
/// out or was never started.
TORCH_ARCH_GUARD_LOCAL bool await_probe(int milliseconds);

// These functions return the import's decision, the manifest and the arch report. Each result stays
// valid until this thread's next call. `python` is sys.executable.
TORCH_ARCH_GUARD_LOCAL ImportDecision decide_import(const char* python);
TORCH_ARCH_GUARD_LOCAL const Node* manifest_nodes();
TORCH_ARCH_GUARD_LOCAL const Node* report_nodes(const char* python);

}  // namespace detail
}  // namespace torch_arch_guard
