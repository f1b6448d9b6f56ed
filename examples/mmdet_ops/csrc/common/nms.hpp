// This file defines when one box suppresses another. The CPU and the GPU share it, so that they
// keep the same boxes.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/scalar.hpp"

namespace mmdet_ops {

template <typename T>
struct Detections {
  const T* boxes;         // [count, 4]
  const T* scores;        // [count]
  const int64_t* labels;  // [count], or null where all boxes compete
  int64_t count;
};

// Kept stores the output buffers in which an op writes the boxes that it keeps, best first.
template <typename T>
struct Kept {
  T* dets;           // [capacity, 5]: the box, then its score
  int64_t* indices;  // [capacity]
  int64_t capacity;  // the op stops once it has kept this many boxes
};

template <typename T>
struct Box {
  T x1, y1, x2, y2, area;
};

template <typename T>
MMDET_OPS_INLINE Box<T> make_box(T x1, T y1, T x2, T y2, T offset) {
  return {x1, y1, x2, y2, rounded_product(x2 - x1 + offset, y2 - y1 + offset)};
}

template <typename T>
struct Intersection {
  T width, height, area_sum;

  MMDET_OPS_INLINE Intersection(const Box<T>& a, const Box<T>& b, T offset)
      : width(smaller(a.x2, b.x2) - larger(a.x1, b.x1) + offset),
        height(smaller(a.y2, b.y2) - larger(a.y1, b.y1) + offset),
        area_sum(a.area + b.area) {}

  MMDET_OPS_INLINE bool exists() const { return smaller(width, height) > 0; }

  // Returns the intersection over union, which is meaningful only if exists(). A NaN in either box
  // makes its area NaN, and so the result.
  MMDET_OPS_INLINE T iou() const {
    const T area = rounded_product(width, height);
    return area / (area_sum - area);
  }
};

template <typename T>
struct NmsRule {
  T iou_threshold;  // not negative, so boxes that do not meet never suppress each other
  T offset;
  bool filters_scores;
  T score_threshold;

  MMDET_OPS_INLINE bool admits(T score) const { return !filters_scores || score > score_threshold; }
};

template <typename T>
NmsRule<T> make_nms_rule(double iou_threshold, int64_t offset, bool filters_scores,
                         double score_threshold) {
  // torchvision's CPU op compares a float IoU with a double. Rounding the threshold down gives the
  // same answers without double arithmetic.
  T threshold = static_cast<T>(iou_threshold);
  if (threshold > iou_threshold) threshold = std::nextafter(threshold, T{0});
  return {threshold, static_cast<T>(offset), filters_scores, static_cast<T>(score_threshold)};
}

}  // namespace mmdet_ops
