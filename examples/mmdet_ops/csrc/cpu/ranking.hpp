// This file orders boxes by score, and writes a kept box to the output.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "common/nms.hpp"

namespace mmdet_ops::cpu {

template <typename T>
using ScoreKey = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

// Returns a key whose ascending order matches a descending torch.sort of the scores: NaN comes
// first, and -0 equals 0.
template <typename T>
ScoreKey<T> score_key(T score) {
  constexpr ScoreKey<T> kMagnitude = ~ScoreKey<T>{0} >> 1U;
  if (std::isnan(score)) return 0;
  if (score == 0) return kMagnitude;
  ScoreKey<T> bits = 0;
  std::memcpy(&bits, &score, sizeof bits);
  return score < 0 ? bits : kMagnitude - bits;
}

template <typename T>
struct Ranked {
  ScoreKey<T> key;
  int64_t index;

  bool operator<(const Ranked& other) const {
    return key != other.key ? key < other.key : index < other.index;
  }
};

template <typename T>
Box<T> box_at(const Detections<T>& input, int64_t index, T offset) {
  const T* box = input.boxes + index * 4;
  return make_box(box[0], box[1], box[2], box[3], offset);
}

template <typename T>
void write_kept(const Detections<T>& input, int64_t index, T score, const Kept<T>& kept,
                int64_t place) {
  std::copy_n(input.boxes + index * 4, 4, kept.dets + place * 5);
  kept.dets[place * 5 + 4] = score;
  kept.indices[place] = index;
}

}  // namespace mmdet_ops::cpu
