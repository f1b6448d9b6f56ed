// This header determines which Python, torch, CUDA and glibc versions a file requires.

#pragma once

#include "cli/inspect/contents.hpp"

namespace torch_arch_guard {

/// Returns a file's ABI requirements: those of its imported symbols, completed from its manifest
/// and its device code. It does no I/O.
AbiRequirements abi_requirements_of(const Contents& file);

}  // namespace torch_arch_guard
