// This file implements RoIAlign on the GPU. blockIdx.x selects a region, and threads stride over
// its [channels, bins_y, bins_x] outputs, which keeps 64-bit division out of the loop.

#include "cuda/launch.cuh"
#include "cuda/launchers.hpp"
#include "cuda/portable.cuh"

namespace mmdet_ops::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kMaxBlocksPerRoi = 64;

struct Output {
  int64_t index;  // the element's index in the pooled tensor
  int64_t plane;  // where the element's image and channel start in the feature map
  int bin_y, bin_x;
};

// Calls visit(roi, output) for this thread's share of the outputs.
template <typename M, typename Visit>
__device__ void for_outputs(const RoiAlignShape& shape, const M* rois, Visit visit) {
  const Roi<M> roi(rois + int64_t{blockIdx.x} * 5, shape);
  if (!roi.valid()) return;
  const unsigned bins = shape.bins();
  const unsigned outputs = shape.channels * bins;
  for (unsigned i = blockIdx.y * kThreads + threadIdx.x; i < outputs; i += gridDim.y * kThreads) {
    const int channel = static_cast<int>(i / bins);
    const int bin = static_cast<int>(i % bins);
    visit(roi, Output{int64_t{blockIdx.x} * outputs + i, shape.plane_start(roi.image, channel),
                      bin / shape.bins_x, bin % shape.bins_x});
  }
}

// Calls visit(cell, weight) for the corners of every sample of a bin.
template <typename M, typename Visit>
__device__ void for_bin_corners(const Roi<M>& roi, const Output& out, Visit visit) {
  for (int row = 0; row < roi.y.samples; ++row) {
    const Sample<M> at_y = roi.y.sample(out.bin_y, row);
    if (!at_y.inside()) continue;
    for (int column = 0; column < roi.x.samples; ++column) {
      roi.for_corners(at_y, roi.x.sample(out.bin_x, column), visit);
    }
  }
}

template <typename T>
__global__ void pool(RoiAlignShape shape, const T* __restrict__ input, const Math<T>* rois,
                     T* __restrict__ output, int32_t* argmax) {
  using M = Math<T>;
  for_outputs(shape, rois, [&](const Roi<M>& roi, const Output& out) {
    const auto read = [&](int64_t cell) { return widen(input[out.plane + cell]); };
    M value = 0;
    if (argmax != nullptr) {
      value = roi.pool_max(out.bin_y, out.bin_x, read, argmax[out.index]);
    } else {
      for_bin_corners(roi, out, [&](int64_t cell, M weight) { value += weight * read(cell); });
      value /= static_cast<M>(larger(roi.samples(), 1));
    }
    store(output[out.index], value);
  });
}

template <typename T>
__global__ void spread(RoiAlignShape shape, const T* grad_output, const Math<T>* rois,
                       const int32_t* argmax, Math<T>* grad_input) {
  using M = Math<T>;
  for_outputs(shape, rois, [&](const Roi<M>& roi, const Output& out) {
    M gradient = widen(grad_output[out.index]);
    const auto add = [&](int64_t cell, M weight) {
      atomic_add(&grad_input[out.plane + cell], weight * gradient);
    };
    if (argmax != nullptr) {
      roi.for_chosen_corners(out.bin_y, out.bin_x, argmax[out.index], add);
    } else {
      gradient /= static_cast<M>(larger(roi.samples(), 1));
      for_bin_corners(roi, out, add);
    }
  });
}

bool is_empty(const RoiAlignShape& shape) { return shape.roi_count == 0 || shape.channels == 0; }

dim3 grid_for(const RoiAlignShape& shape) {
  const int64_t blocks = ceil_div<int64_t>(int64_t{shape.channels} * shape.bins(), kThreads);
  return {static_cast<unsigned>(shape.roi_count),
          static_cast<unsigned>(smaller<int64_t>(blocks, kMaxBlocksPerRoi))};
}

}  // namespace

template <typename T>
void roi_align(const RoiAlignShape& shape, const T* input, const Math<T>* rois, T* output,
               int32_t* argmax, cudaStream_t stream) {
  if (is_empty(shape)) return;
  launch(pool<T>, grid_for(shape), kThreads, stream, shape, input, rois, output, argmax);
}

template <typename T>
void roi_align_backward(const RoiAlignShape& shape, const T* grad_output, const Math<T>* rois,
                        const int32_t* argmax, Math<T>* grad_input, cudaStream_t stream) {
  if (is_empty(shape)) return;
  launch(spread<T>, grid_for(shape), kThreads, stream, shape, grad_output, rois, argmax,
         grad_input);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define MMDET_OPS_INSTANTIATE(T)                                                                   \
  template void roi_align(const RoiAlignShape&, const T*, const Math<T>*, T*, int32_t*,            \
                          cudaStream_t);                                                           \
  template void roi_align_backward(const RoiAlignShape&, const T*, const Math<T>*, const int32_t*, \
                                   Math<T>*, cudaStream_t);
// NOLINTEND(bugprone-macro-parentheses)
MMDET_OPS_INSTANTIATE(float)
MMDET_OPS_INSTANTIATE(double)
MMDET_OPS_INSTANTIATE(Half)
#undef MMDET_OPS_INSTANTIATE

}  // namespace mmdet_ops::cuda
