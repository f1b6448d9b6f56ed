// This shim wraps <math.h> to keep std::lerp out of the global namespace. Under C++20, libstdc++'s
// <math.h> puts it there, where it conflicts with the lerp that NVIDIA's helper_math.h and its many
// copies define.
#pragma GCC system_header

#if defined(__cplusplus) && __cplusplus > 201703L && !defined(lerp)
#include <cmath>
#define lerp sin
#include_next <math.h>
#undef lerp
#else
#include_next <math.h>
#endif
