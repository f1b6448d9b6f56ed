// This file approximates the functions of FullRange with plain arithmetic, which a compiler can
// vectorise.
#pragma once

#include <cstdint>
#include <cstring>

namespace mmdet_ops::cpu {

// UsualRange provides exp, log1p and power for a limited range of arguments, each accurate to a few
// units in the last place. `kSquares` means that the exponent of power() is 2.
template <bool kSquares>
struct UsualRange {
  static constexpr float kLeastExponent = -80;

  // Returns exp(x) for x from kLeastExponent to 0, as 2^n * exp(r) with a Taylor series for exp(r).
  static float exp(float x) {
    /// Adding this rounds to an integer, held in the lowest bits.
    constexpr float kRounder = 0x1.8p23F;
    constexpr float kLn2 = 0x1.62e4p-1F;  // ln 2, cut to few enough bits that n * kLn2 is exact
    constexpr float kLn2Rest = 1.42860682e-6F;
    const float rounded = x * 1.44269504F + kRounder;
    const float n = rounded - kRounder;
    const float r = x - n * kLn2 - n * kLn2Rest;
    const float tail = 1.F / 24 + r * (1.F / 120 + r * (1.F / 720 + r * (1.F / 5040)));
    uint32_t bits = 0;
    std::memcpy(&bits, &rounded, sizeof bits);
    bits = (bits + 127) << 23;
    float power_of_two = 0;
    std::memcpy(&power_of_two, &bits, sizeof bits);
    return power_of_two * (1 + r * (1 + r * (1.F / 2 + r * (1.F / 6 + r * tail))));
  }

  // Returns log(1 + x) for x from 0 to 1, using the series of 2 * atanh(x / (2 + x)).
  static float log1p(float x) {
    const float s = x / (2 + x);
    const float q = s * s;
    const float tail = 2.F / 9 + q * (2.F / 11 + q * (2.F / 13));
    return s * (2 + q * (2.F / 3 + q * (2.F / 5 + q * (2.F / 7 + q * tail))));
  }

  static float power(float base, float log_base, float exponent) {
    return kSquares ? base * base : exp(exponent * log_base);
  }
};

}  // namespace mmdet_ops::cpu
