// This shim replaces the removed THCNumerics, which gave every scalar type the same arithmetic
// functions. One template is enough, because at::Half has long had the ordinary operators.
#pragma once

#include <THC/THCGeneral.h>

#include <limits>

template <typename T>
struct THCNumerics {
  static C10_HOST_DEVICE T min() { return std::numeric_limits<T>::lowest(); }
  static C10_HOST_DEVICE T max() { return std::numeric_limits<T>::max(); }
  static C10_HOST_DEVICE bool lt(T a, T b) { return a < b; }
  static C10_HOST_DEVICE bool le(T a, T b) { return a <= b; }
  static C10_HOST_DEVICE bool gt(T a, T b) { return a > b; }
  static C10_HOST_DEVICE bool ge(T a, T b) { return a >= b; }
  static C10_HOST_DEVICE bool eq(T a, T b) { return a == b; }
  static C10_HOST_DEVICE bool ne(T a, T b) { return a != b; }
  static C10_HOST_DEVICE T add(T a, T b) { return a + b; }
  static C10_HOST_DEVICE T sub(T a, T b) { return a - b; }
  static C10_HOST_DEVICE T mul(T a, T b) { return a * b; }
  static C10_HOST_DEVICE T div(T a, T b) { return a / b; }
};
