// This file stores boxes in a layout that lets SIMD code test one box against several at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <vector>

#include "common/nms.hpp"

namespace mmdet_ops::cpu {

template <typename T>
class BoxList {
 public:
  void add(const Box<T>& box) {
    const std::size_t lane = size_++ % kLanes;
    if (lane == 0) packs_.emplace_back();
    Pack& pack = packs_.back();
    pack.x1[lane] = box.x1;
    pack.y1[lane] = box.y1;
    pack.x2[lane] = box.x2;
    pack.y2[lane] = box.y2;
    pack.area[lane] = box.area;
  }

  bool suppresses(const Box<T>& box, const NmsRule<T>& rule) const {
    for (const Pack& pack : packs_) {
      // The loop has no branches and a fixed length, so that compilers vectorise it for any
      // processor. Without the pragma, GCC unrolls the loop first and then finds nothing to
      // vectorise.
      unsigned hits = 0;
#pragma GCC unroll 1
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        const Box<T> other{pack.x1[lane], pack.y1[lane], pack.x2[lane], pack.y2[lane],
                           pack.area[lane]};
        const Intersection<T> shared(other, box, rule.offset);
        hits |= static_cast<unsigned>(shared.exists()) &
                static_cast<unsigned>(shared.iou() > rule.iou_threshold);
      }
      if (hits != 0) return true;
    }
    return false;
  }

 private:
  static constexpr std::size_t kLanes = 8;

  // Unused lanes have a NaN area, so they suppress nothing.
  struct Pack {
    Pack() { std::fill_n(area, kLanes, std::numeric_limits<T>::quiet_NaN()); }
    T x1[kLanes]{}, y1[kLanes]{}, x2[kLanes]{}, y2[kLanes]{}, area[kLanes];
  };

  std::vector<Pack> packs_;
  std::size_t size_ = 0;
};

}  // namespace mmdet_ops::cpu
