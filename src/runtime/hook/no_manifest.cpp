// This file defines an empty manifest, for a target that links the runtime but is not guarded.
#include "torch_arch_guard/detail/api.hpp"

// The linker takes this definition from the runtime's static library only if the target defines no
// manifest.
extern "C" const char torch_arch_guard_manifest[] = "";
