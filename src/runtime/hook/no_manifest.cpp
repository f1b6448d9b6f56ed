#include "torch_arch_guard/detail/api.hpp"

// The linker takes this from the archive only for a target that has no manifest of its own.
extern "C" const char torch_arch_guard_manifest[] = "";
