// This shim is force-included before a source that was written for torch 1.x. It defines the
// removed names that such a source could use without including a removed header. The shims for the
// removed headers themselves are in last/.
#pragma once
#ifdef __cplusplus
#pragma GCC system_header

// torch 1.5 and later lack the following macros, and are recognised by having DispatchKey.h.
#if __has_include(<c10/core/DispatchKey.h>)
#define AT_CHECK TORCH_CHECK
#define AT_WARN TORCH_WARN
#define AT_INDEX_ERROR(...) TORCH_CHECK_INDEX(false, __VA_ARGS__)
#endif

// Lets the AT_DISPATCH_* macros accept `tensor.type()` again: they pass their first argument to
// detail::scalar_type. If torch still has its overload for that type, the compiler prefers it to
// this template.
namespace detail {
template <typename Type>
auto scalar_type(const Type& type) -> decltype(type.scalarType()) {
  return type.scalarType();
}
}  // namespace detail

// THCAtomics.cuh and THCDeviceUtils.cuh used to provide the following names. torch still ships both
// headers, but without these names.
#if !__has_include(<THC/THCAllocator.h>)
#ifdef __CUDACC__
#include <c10/cuda/CUDAException.h>
#define TORCH_ARCH_GUARD_ANYWHERE __host__ __device__
#else
#define TORCH_ARCH_GUARD_ANYWHERE
#endif

// This does not use C10_CUDA_CHECK, which would initialise CUDA even when `status` is success.
#define THCudaCheck(status)                                                                      \
  do {                                                                                           \
    const cudaError_t thc_status = (status);                                                     \
    TORCH_CHECK(thc_status == cudaSuccess, "cuda runtime error (", static_cast<int>(thc_status), \
                ") : ", cudaGetErrorString(thc_status), " at ", __FILE__, ":", __LINE__);        \
  } while (false)
#define THCudaCheckWarn(status) C10_CUDA_CHECK_WARN(status)

// These templates take two type parameters, so that if a source has a copy of the one-type
// originals, overload resolution prefers that copy.
template <typename Number, typename Divisor>
TORCH_ARCH_GUARD_ANYWHERE constexpr Number THCCeilDiv(Number number, Divisor divisor) {
  return (number + static_cast<Number>(divisor) - 1) / static_cast<Number>(divisor);
}

template <typename Number, typename Step>
TORCH_ARCH_GUARD_ANYWHERE constexpr Number THCRoundUp(Number number, Step step) {
  return THCCeilDiv(number, step) * static_cast<Number>(step);
}
#endif
#endif
