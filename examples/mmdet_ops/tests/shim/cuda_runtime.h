// This file emulates CUDA's device language for plain g++, limited to the features of a GPU with
// the given __CUDA_ARCH__.
#pragma once

#include <cuda_runtime_api.h>

#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
#define __global__
#define __device__
#define __launch_bounds__(threads)
// Blocks run one after another, so they can share one static copy. As on a GPU, a block starts with
// stale contents.
#define __shared__ static

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads();

namespace shim {

// Sometimes switches to another thread of the block. Between such points, a thread runs without
// interruption.
void maybe_preempt();

template <typename To, typename From>
To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

template <typename T>
T exchange(T* place, T value) {
  const T old = *place;
  *place = value;
  return old;
}

}  // namespace shim

inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline double __longlong_as_double(long long bits) { return shim::same_bits<double>(bits); }
inline long long __double_as_longlong(double value) { return shim::same_bits<long long>(value); }
// NOLINTEND(bugprone-reserved-identifier)

inline float atomicAdd(float* place, float value) { return shim::exchange(place, *place + value); }

#if __CUDA_ARCH__ >= 600
inline double atomicAdd(double* place, double value) {
  return shim::exchange(place, *place + value);
}
#endif

inline unsigned long long atomicOr(unsigned long long* place, unsigned long long bits) {
  return shim::exchange(place, *place | bits);
}

inline unsigned long long atomicCAS(unsigned long long* place, unsigned long long expected,
                                    unsigned long long value) {
  shim::maybe_preempt();  // so that the caller's retry loop really has to retry
  return shim::exchange(place, *place == expected ? value : *place);
}
