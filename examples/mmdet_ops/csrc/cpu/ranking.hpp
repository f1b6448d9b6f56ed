// The order in which boxes compete, and how a winner is written out.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "common/nms.hpp"

namespace mmdet_ops::cpu {

template <typename T>
struct Ranked {
  T score;
  int64_t index;
};

// The order of a stable descending torch.sort: NaN first, and ties by index.
template <typename T>
bool operator<(const Ranked<T>& a, const Ranked<T>& b) {
  if (a.score > b.score) return true;
  if (a.score < b.score) return false;
  if (std::isnan(a.score) != std::isnan(b.score)) return std::isnan(a.score);
  return a.index < b.index;
}

template <typename T>
Box<T> box_at(const Detections<T>& input, int64_t index, T offset) {
  const T* box = input.boxes + index * 4;
  return make_box(box[0], box[1], box[2], box[3], offset);
}

template <typename T>
void write_kept(const Detections<T>& input, const Ranked<T>& winner, const Kept<T>& kept,
                int64_t place) {
  std::copy_n(input.boxes + winner.index * 4, 4, kept.dets + place * 5);
  kept.dets[place * 5 + 4] = winner.score;
  kept.indices[place] = winner.index;
}

}  // namespace mmdet_ops::cpu
