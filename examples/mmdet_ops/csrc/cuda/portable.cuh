// Loads, stores and atomics that every GPU from compute capability 3.5 has.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "common/scalar.hpp"

namespace mmdet_ops::cuda {

// The type that CUDA's 64-bit atomics take; uint64_t is another type on Linux.
using Word = unsigned long long;

template <typename T>
__device__ T widen(T value) {
  return value;
}

__device__ inline float widen(Half value) { return __half2float(__ushort_as_half(value.bits)); }

template <typename T>
__device__ void store(T& place, T value) {
  place = value;
}

__device__ inline void store(Half& place, float value) {
  place.bits = __half_as_ushort(__float2half(value));
}

__device__ inline void atomic_add(float* place, float value) { atomicAdd(place, value); }

__device__ inline void atomic_add(double* place, double value) {
#if __CUDA_ARCH__ >= 600
  atomicAdd(place, value);
#else
  // Compares bits, not values, so that a NaN ends the loop too.
  Word* const bits = reinterpret_cast<Word*>(place);
  for (Word expected = *bits;;) {
    const double sum = __longlong_as_double(static_cast<long long>(expected)) + value;
    const Word found = atomicCAS(bits, expected, static_cast<Word>(__double_as_longlong(sum)));
    if (found == expected) return;
    expected = found;
  }
#endif
}

__device__ inline int64_t global_thread() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

}  // namespace mmdet_ops::cuda
