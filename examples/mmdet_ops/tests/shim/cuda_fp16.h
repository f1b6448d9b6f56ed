// This file fakes CUDA's conversions of halves. It has no half arithmetic, like a GPU below compute
// capability 5.3.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
struct __half {
  uint16_t bits;
};

inline __half __ushort_as_half(uint16_t bits) { return {bits}; }
inline uint16_t __half_as_ushort(__half value) { return value.bits; }

inline float __half2float(__half value) {
  const int exponent = value.bits / 0x400 % 0x20;
  const int fraction = value.bits % 0x400;
  const float size = exponent == 0x1f ? (fraction != 0 ? NAN : INFINITY)
                     : exponent == 0
                         ? std::ldexp(static_cast<float>(fraction), -24)
                         : std::ldexp(static_cast<float>(0x400 + fraction), exponent - 25);
  return value.bits >= 0x8000 ? -size : size;
}

// Rounds to the nearest half, and ties to even.
inline __half __float2half(float value) {
  const float size = std::fabs(value);
  int bits = std::isnan(value) ? 0x7e00 : 0x7c00;
  if (size < 65520) {
    const int exponent = size < 0x1p-14F ? -14 : std::ilogb(size);
    bits = (exponent + 14) * 0x400 + static_cast<int>(std::rint(std::ldexp(size, 10 - exponent)));
  }
  return {static_cast<uint16_t>(bits + (std::signbit(value) ? 0x8000 : 0))};
}
// NOLINTEND(bugprone-reserved-identifier)
