// This file defines the visibility macro for the runtime's API, and declares the manifest's symbol.
#pragma once

// The runtime's symbols are hidden, so each module uses its private copy, and modules built with
// different releases can share a process. No argument or result depends on libstdc++'s string ABI,
// so one build of the runtime works for targets with either ABI.
#if defined(_WIN32)
#define TORCH_ARCH_GUARD_LOCAL
#else
#define TORCH_ARCH_GUARD_LOCAL __attribute__((visibility("hidden")))
#endif

/// This is the JSON text of the module's manifest. It is empty in a target that links the runtime
/// but is not guarded.
extern "C" TORCH_ARCH_GUARD_LOCAL const char torch_arch_guard_manifest[];
