#pragma once

// Each module keeps its own copy of the runtime, so modules of different versions can share a
// process. Nothing that depends on libstdc++'s string ABI crosses into it, so one copy serves
// targets of either ABI.
#if defined(_WIN32)
#define TORCH_ARCH_GUARD_LOCAL
#else
#define TORCH_ARCH_GUARD_LOCAL __attribute__((visibility("hidden")))
#endif

/// This module's manifest; empty in a target that only links the runtime.
extern "C" TORCH_ARCH_GUARD_LOCAL const char torch_arch_guard_manifest[];
