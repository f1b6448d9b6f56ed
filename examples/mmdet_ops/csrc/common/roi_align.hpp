// This file computes where RoIAlign samples a feature map, for both the CPU and the GPU.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/scalar.hpp"

namespace mmdet_ops {

// kMaxSamples limits the samples along one side of a bin, so that their square still fits an int.
constexpr int kMaxSamples = 32768;

struct RoiAlignShape {
  int64_t batch, roi_count;
  int channels, height, width;
  int bins_y, bins_x;
  double spatial_scale;
  int sampling_ratio;  // 0 or less: about one sample for each feature cell
  bool aligned;

  MMDET_OPS_INLINE int bins() const { return bins_y * bins_x; }
  MMDET_OPS_INLINE int64_t plane_size() const { return int64_t{height} * width; }
  MMDET_OPS_INLINE int64_t plane_start(int64_t image, int channel) const {
    return (image * channels + channel) * plane_size();
  }
};

// Sample stores one sample position along one axis, as weights on two neighbouring cells.
template <typename T>
struct Sample {
  int low, high;
  T low_weight, high_weight;

  MMDET_OPS_INLINE bool inside() const { return low >= 0; }
};

// RoiAxis stores one side of a region of interest, divided into bins.
template <typename T>
struct RoiAxis {
  T start, bin_size;
  int cells;    // the size of the feature map along this axis
  int samples;  // samples per bin; -1 if the side is not finite or needs more than kMaxSamples

  MMDET_OPS_INLINE RoiAxis(T from, T to, int bins, int map_cells, const RoiAlignShape& shape)
      : cells(map_cells) {
    const T scale = static_cast<T>(shape.spatial_scale);
    const T shift = shape.aligned ? T{0.5} : T{0};
    start = rounded_product(from, scale) - shift;
    const T length = rounded_product(to, scale) - shift - start;
    bin_size = (shape.aligned ? length : larger(length, T{1})) / static_cast<T>(bins);
    const T wanted = shape.sampling_ratio > 0 ? static_cast<T>(shape.sampling_ratio)
                                              : larger(std::ceil(bin_size), T{0});
    const bool finite = length * 0 == 0;
    samples = finite && wanted <= kMaxSamples ? static_cast<int>(wanted) : -1;
  }

  MMDET_OPS_INLINE Sample<T> sample(int bin, int index) const {
    const T at = start + rounded_product(static_cast<T>(bin), bin_size) +
                 (static_cast<T>(index) + T{0.5}) * bin_size / static_cast<T>(samples);
    // A sample up to one cell outside the map reads the edge cell. Further out, it reads zero.
    if (cells == 0 || at < -1 || at > static_cast<T>(cells)) return {-1, -1, 0, 0};
    if (at >= static_cast<T>(cells - 1)) return {cells - 1, cells - 1, 1, 0};
    const T clamped = larger(at, T{0});
    const int low = static_cast<int>(clamped);
    const T fraction = clamped - static_cast<T>(low);
    return {low, smaller(low + 1, cells - 1), 1 - fraction, fraction};
  }
};

template <typename T>
struct Roi {
  int64_t image;  // the batch index, or -1 if the row's index is not in the batch
  RoiAxis<T> y, x;

  // `row` is (image, x1, y1, x2, y2).
  MMDET_OPS_INLINE Roi(const T* row, const RoiAlignShape& shape)
      : image(row[0] >= 0 && row[0] < static_cast<T>(shape.batch) && row[0] == std::floor(row[0])
                  ? static_cast<int64_t>(row[0])
                  : -1),
        y(row[2], row[4], shape.bins_y, shape.height, shape),
        x(row[1], row[3], shape.bins_x, shape.width, shape) {}

  MMDET_OPS_INLINE bool valid() const { return image >= 0 && y.samples >= 0 && x.samples >= 0; }
  MMDET_OPS_INLINE int samples() const { return y.samples * x.samples; }

  // Calls visit(cell, weight) for the four cells around a sample, if it lies on the map.
  template <typename Visit>
  MMDET_OPS_INLINE void for_corners(const Sample<T>& at_y, const Sample<T>& at_x,
                                    Visit visit) const {
    if (!at_y.inside() || !at_x.inside()) return;
    const int64_t top = int64_t{at_y.low} * x.cells;
    const int64_t bottom = int64_t{at_y.high} * x.cells;
    visit(top + at_x.low, at_y.low_weight * at_x.low_weight);
    visit(top + at_x.high, at_y.low_weight * at_x.high_weight);
    visit(bottom + at_x.low, at_y.high_weight * at_x.low_weight);
    visit(bottom + at_x.high, at_y.high_weight * at_x.high_weight);
  }

  // Calls visit(cell, weight) for the four cells around the sample that pool_max() chose for a bin.
  template <typename Visit>
  MMDET_OPS_INLINE void for_chosen_corners(int bin_y, int bin_x, int chosen, Visit visit) const {
    if (chosen < 0 || chosen >= samples()) return;
    for_corners(y.sample(bin_y, chosen / x.samples), x.sample(bin_x, chosen % x.samples), visit);
  }

  // Returns the largest sample of a bin, where read(cell) gives a value of the map. `chosen`
  // receives the sample's index, or -1 if the bin has no samples. A NaN wins, as in torch.max.
  template <typename Read>
  MMDET_OPS_INLINE T pool_max(int bin_y, int bin_x, Read read, int32_t& chosen) const {
    T best = 0;
    int best_sample = -1;
    for (int row = 0; row < y.samples; ++row) {
      const Sample<T> at_y = y.sample(bin_y, row);
      // Samples outside the map all read zero, so a row that is outside needs only its first
      // sample.
      const int columns = at_y.inside() ? x.samples : smaller(x.samples, 1);
      for (int column = 0; column < columns; ++column) {
        T value = 0;
        for_corners(at_y, x.sample(bin_x, column),
                    [&](int64_t cell, T weight) { value += weight * read(cell); });
        // NOLINTNEXTLINE(misc-redundant-expression): a NaN test that host and device share
        if (best_sample < 0 || value > best || value != value) {
          best = value;
          best_sample = row * x.samples + column;
        }
      }
    }
    chosen = best_sample;
    return best;
  }
};

}  // namespace mmdet_ops
