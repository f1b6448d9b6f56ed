// This file sorts boxes into a grid by position, so that a box is tested only against nearby boxes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/nms.hpp"
#include "cpu/box_list.hpp"

namespace mmdet_ops::cpu {

// GridAxis divides one axis into cells. The choice of cells affects only speed: cell() never
// decreases as its argument grows, so intervals that overlap always share a cell.
class GridAxis {
 public:
  GridAxis() = default;

  // Sizes the cells to cover most of the boxes. Outliers fall into the first or last cell.
  GridAxis(std::vector<double> starts, std::vector<double> lengths, int max_cells)
      : origin_(quantile(starts, 0.02)) {
    const double length = quantile(lengths, 0.5);
    const double extent = quantile(starts, 0.98) + length - origin_;
    if (!(extent > 0) || !std::isfinite(extent)) return;
    cells_ = static_cast<int>(std::clamp<double>(extent / (kCellInBoxes * length), 1, max_cells));
    scale_ = cells_ / extent;
  }

  int cells() const { return cells_; }

  int cell(double position) const {
    const double at = (position - origin_) * scale_;
    return at > 0 ? static_cast<int>(std::min<double>(at, cells_ - 1)) : 0;
  }

 private:
  static constexpr double kCellInBoxes = 1.5;

  static double quantile(std::vector<double>& values, double fraction) {
    const auto place =
        values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size()));
    std::nth_element(values.begin(), place, values.end());
    return *place;
  }

  double origin_ = 0;
  double scale_ = 0;
  int cells_ = 1;
};

template <typename T>
class BoxGrid {
 public:
  // Sizes the cells for `boxes`, without adding them.
  BoxGrid(const std::vector<Box<T>>& boxes, const NmsRule<T>& rule) : rule_(rule) {
    if (boxes.size() < kMinBoxes) return;
    std::vector<double> lefts, widths, tops, heights;
    for (std::size_t i = 0; i < boxes.size(); i += boxes.size() / kMinBoxes) {
      const Box<T>& box = boxes[i];
      if (!can_overlap(box)) continue;
      lefts.push_back(box.x1);
      widths.push_back(box.x2 - box.x1 + rule.offset);
      tops.push_back(box.y1);
      heights.push_back(box.y2 - box.y1 + rule.offset);
    }
    if (lefts.empty()) return;
    const int max_cells = static_cast<int>(std::sqrt(boxes.size()) / 3);
    x_ = GridAxis(std::move(lefts), std::move(widths), max_cells);
    y_ = GridAxis(std::move(tops), std::move(heights), max_cells);
    cells_.resize(static_cast<std::size_t>(x_.cells()) * y_.cells());
  }

  // Adds the box unless an earlier box suppresses it. Returns whether the box survives.
  bool try_add(const Box<T>& box) {
    if (!can_overlap(box)) return true;
    const int left = x_.cell(box.x1), right = x_.cell(box.x2 + rule_.offset);
    const int top = y_.cell(box.y1), bottom = y_.cell(box.y2 + rule_.offset);

    if (cells_.empty() || int64_t{right - left + 1} * (bottom - top + 1) > kMaxCellsPerBox) {
      if (all_.suppresses(box, rule_)) return false;
      if (!cells_.empty()) oversized_.add(box);
    } else {
      // The centre cell is tested first, as a box that overlaps this box heavily is nearly always
      // there.
      const BoxList<T>& centre =
          cell(x_.cell((box.x1 + box.x2) / 2), y_.cell((box.y1 + box.y2) / 2));
      if (centre.suppresses(box, rule_) || oversized_.suppresses(box, rule_)) return false;
      for (int y = top; y <= bottom; ++y) {
        for (int x = left; x <= right; ++x) {
          if (&cell(x, y) != &centre && cell(x, y).suppresses(box, rule_)) return false;
        }
      }
      for (int y = top; y <= bottom; ++y) {
        for (int x = left; x <= right; ++x) cell(x, y).add(box);
      }
    }
    all_.add(box);
    return true;
  }

 private:
  // With fewer boxes than this, a single list is faster than a grid. It is also the number of boxes
  // that are sampled to size the cells.
  static constexpr std::size_t kMinBoxes = 256;
  // This limits the memory for one box. A box that covers more cells is tested against all others.
  static constexpr int kMaxCellsPerBox = 36;

  // Returns false for empty, inverted and non-finite boxes, whose IoU with any box is 0 or NaN.
  bool can_overlap(const Box<T>& box) const {
    return box.x2 - box.x1 + rule_.offset > 0 && box.area > 0 && std::isfinite(box.area);
  }

  BoxList<T>& cell(int x, int y) { return cells_[static_cast<std::size_t>(y) * x_.cells() + x]; }

  NmsRule<T> rule_;
  GridAxis x_, y_;
  std::vector<BoxList<T>> cells_;
  BoxList<T> oversized_, all_;
};

}  // namespace mmdet_ops::cpu
