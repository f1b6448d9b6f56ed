// This file implements RoIAlign on the CPU. A bin's average is separable: a cell's weight is the
// weight of its row times the weight of its column. Those weights are summed once per region, so
// each channel reads a cell once per bin, instead of up to four times per sample.

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <vector>

#include "cpu/kernels.hpp"

namespace mmdet_ops::cpu {
namespace {

constexpr int kGroup = 4;         // channels that share one pass over the weights
constexpr int kRoiBatch = 1024;   // regions whose weights are held at a time
constexpr int kGrainBins = 4096;  // less work than this is not worth a thread

template <typename T>
struct Tap {
  int64_t offset;  // the offset of a row or column within one channel's plane
  T weight;
};

// TapTable stores, for each bin along each axis of many regions, the rows or columns that the bin
// reads and their weights.
template <typename T>
class TapTable {
 public:
  struct Range {
    const Tap<T>*first, *last;
    const Tap<T>* begin() const { return first; }
    const Tap<T>* end() const { return last; }
  };

  // Adds one entry for each bin of `axis`, and returns the index of the first entry.
  std::size_t append(const RoiAxis<T>& axis, int bins, int64_t stride) {
    const std::size_t first = starts_.size() - 1;
    const T share = 1 / static_cast<T>(std::max(axis.samples, 1));
    for (int bin = 0; bin < bins; ++bin) {
      for (int index = 0; index < axis.samples; ++index) {
        const Sample<T> sample = axis.sample(bin, index);
        if (!sample.inside()) continue;
        add(sample.low * stride, sample.low_weight * share);
        add(sample.high * stride, sample.high_weight * share);
      }
      starts_.push_back(taps_.size());
    }
    return first;
  }

  Range operator[](std::size_t entry) const {
    return {taps_.data() + starts_[entry], taps_.data() + starts_[entry + 1]};
  }

 private:
  // Adds `weight` to the current bin's tap at `offset`. Samples come in order, so if that tap
  // exists already, it is one of the last two.
  void add(int64_t offset, T weight) {
    const std::size_t recent = std::min<std::size_t>(taps_.size() - starts_.back(), 2);
    for (std::size_t i = taps_.size() - recent; i < taps_.size(); ++i) {
      if (taps_[i].offset == offset) {
        taps_[i].weight += weight;
        return;
      }
    }
    taps_.push_back({offset, weight});
  }

  std::vector<Tap<T>> taps_;
  std::vector<std::size_t> starts_{0};
};

template <typename T>
struct Region {
  int64_t index;
  Roi<T> roi;
  std::size_t rows, columns;  // the first TapTable entry of each axis
};

// Patch pools one region in `kChannels` neighbouring channels, forward or backward.
template <typename T, int kChannels>
struct Patch {
  const RoiAlignShape& shape;
  const TapTable<T>& taps;
  const Region<T>& region;
  int64_t plane;   // where the first channel starts in the feature map
  int64_t pooled;  // where the first channel starts in the pooled tensor

  template <typename Visit>
  void for_bins(Visit visit) const {
    int64_t out = pooled;
    for (int bin_y = 0; bin_y < shape.bins_y; ++bin_y) {
      for (int bin_x = 0; bin_x < shape.bins_x; ++bin_x) visit(bin_y, bin_x, out++);
    }
  }

  template <typename Visit>
  void for_cells(int bin_y, int bin_x, Visit visit) const {
    for (const Tap<T>& row : taps[region.rows + bin_y]) {
      for (const Tap<T>& column : taps[region.columns + bin_x]) {
        visit(plane + row.offset + column.offset, row.weight * column.weight);
      }
    }
  }

  void pool_average(const T* input, T* output) const {
    const int64_t plane_size = shape.plane_size(), bins = shape.bins();
    for_bins([&](int bin_y, int bin_x, int64_t out) {
      T sums[kChannels] = {};
      for_cells(bin_y, bin_x, [&](int64_t cell, T weight) {
        for (int c = 0; c < kChannels; ++c) sums[c] += weight * input[cell + c * plane_size];
      });
      for (int c = 0; c < kChannels; ++c) output[out + c * bins] = sums[c];
    });
  }

  void spread_average(const T* grad_output, T* grad_input) const {
    const int64_t plane_size = shape.plane_size(), bins = shape.bins();
    for_bins([&](int bin_y, int bin_x, int64_t out) {
      T gradients[kChannels];
      for (int c = 0; c < kChannels; ++c) gradients[c] = grad_output[out + c * bins];
      for_cells(bin_y, bin_x, [&](int64_t cell, T weight) {
        for (int c = 0; c < kChannels; ++c)
          grad_input[cell + c * plane_size] += weight * gradients[c];
      });
    });
  }

  void pool_max(const T* input, T* output, int32_t* argmax) const {
    for (int64_t c = 0; c < kChannels; ++c) {
      const auto read = [&](int64_t cell) { return input[plane + c * shape.plane_size() + cell]; };
      for_bins([&](int bin_y, int bin_x, int64_t out) {
        out += c * shape.bins();
        output[out] = region.roi.pool_max(bin_y, bin_x, read, argmax[out]);
      });
    }
  }

  void spread_max(const T* grad_output, const int32_t* argmax, T* grad_input) const {
    for (int64_t c = 0; c < kChannels; ++c) {
      for_bins([&](int bin_y, int bin_x, int64_t out) {
        out += c * shape.bins();
        region.roi.for_chosen_corners(bin_y, bin_x, argmax[out], [&](int64_t cell, T weight) {
          grad_input[plane + c * shape.plane_size() + cell] += weight * grad_output[out];
        });
      });
    }
  }
};

// Calls visit(patch) for every region and channel. Threads divide the channels, so no two of them
// touch one plane, and each keeps its few planes in cache while it goes through the regions.
template <typename T, typename Visit>
void for_patches(const RoiAlignShape& shape, const T* rois, ParallelFor parallel_for, Visit visit) {
  std::vector<Region<T>> regions;
  TapTable<T> taps;
  const auto visit_channels = [&](auto width, int channel) {
    for (const Region<T>& region : regions) {
      visit(Patch<T, decltype(width)::value>{
          shape, taps, region, shape.plane_start(region.roi.image, channel),
          (region.index * shape.channels + channel) * shape.bins()});
    }
  };
  for (int64_t first = 0; first < shape.roi_count; first += kRoiBatch) {
    const int64_t last = std::min(first + kRoiBatch, shape.roi_count);
    regions.clear();
    taps = {};
    for (int64_t index = first; index < last; ++index) {
      const Roi<T> roi(rois + index * 5, shape);
      if (!roi.valid()) continue;
      regions.push_back({index, roi, taps.append(roi.y, shape.bins_y, shape.width),
                         taps.append(roi.x, shape.bins_x, 1)});
    }
    const int64_t grain = ceil_div<int64_t>(kGrainBins, (last - first) * shape.bins());
    parallel_for(shape.channels, grain, [&](int64_t begin, int64_t end) {
      int channel = static_cast<int>(begin);
      for (; end - channel >= kGroup; channel += kGroup) {
        visit_channels(std::integral_constant<int, kGroup>{}, channel);
      }
      static_assert(kGroup == 4);
      if (end - channel == 3) visit_channels(std::integral_constant<int, 3>{}, channel);
      if (end - channel == 2) visit_channels(std::integral_constant<int, 2>{}, channel);
      if (end - channel == 1) visit_channels(std::integral_constant<int, 1>{}, channel);
    });
  }
}

}  // namespace

template <typename T>
void roi_align(const RoiAlignShape& shape, const T* input, const T* rois, T* output,
               int32_t* argmax, ParallelFor parallel_for) {
  for_patches(shape, rois, parallel_for, [&](const auto& patch) {
    if (argmax != nullptr) {
      patch.pool_max(input, output, argmax);
    } else {
      patch.pool_average(input, output);
    }
  });
}

template <typename T>
void roi_align_backward(const RoiAlignShape& shape, const T* grad_output, const T* rois,
                        const int32_t* argmax, T* grad_input, ParallelFor parallel_for) {
  for_patches(shape, rois, parallel_for, [&](const auto& patch) {
    if (argmax != nullptr) {
      patch.spread_max(grad_output, argmax, grad_input);
    } else {
      patch.spread_average(grad_output, grad_input);
    }
  });
}

template void roi_align(const RoiAlignShape&, const float*, const float*, float*, int32_t*,
                        ParallelFor);
template void roi_align(const RoiAlignShape&, const double*, const double*, double*, int32_t*,
                        ParallelFor);
template void roi_align_backward(const RoiAlignShape&, const float*, const float*, const int32_t*,
                                 float*, ParallelFor);
template void roi_align_backward(const RoiAlignShape&, const double*, const double*, const int32_t*,
                                 double*, ParallelFor);

}  // namespace mmdet_ops::cpu
