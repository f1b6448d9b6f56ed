// This file declares the CPU kernel of each op, over contiguous memory, for T = float and double.
#pragma once

#include <cstdint>
#include <functional>

#include "common/focal_loss.hpp"
#include "common/nms.hpp"
#include "common/roi_align.hpp"

namespace mmdet_ops::cpu {

// A ParallelFor runs work(begin, end) over [0, count), in pieces of at least `grain`, on any number
// of threads.
using Work = std::function<void(int64_t begin, int64_t end)>;
using ParallelFor = void (*)(int64_t count, int64_t grain, const Work& work);

// Returns how many boxes were kept.
template <typename T>
int64_t nms(const Detections<T>& input, const NmsRule<T>& rule, const Kept<T>& kept);

enum class Decay : uint8_t { kNaive, kLinear, kGaussian };

template <typename T>
struct SoftNmsRule {
  Decay decay;
  T iou_threshold, sigma, min_score, offset;
};

// Returns how many boxes were kept. Their scores in `kept` are the decayed ones.
template <typename T>
int64_t soft_nms(const Detections<T>& input, const SoftNmsRule<T>& rule, const Kept<T>& kept);

// Takes each bin's maximum and records its sample in `argmax`; averages if `argmax` is null.
template <typename T>
void roi_align(const RoiAlignShape& shape, const T* input, const T* rois, T* output,
               int32_t* argmax, ParallelFor parallel_for);

// Adds the gradients to `grad_input`, in an order that does not depend on the number of threads.
template <typename T>
void roi_align_backward(const RoiAlignShape& shape, const T* grad_output, const T* rois,
                        const int32_t* argmax, T* grad_input, ParallelFor parallel_for);

template <typename T>
void focal_loss(const FocalLoss<T>& loss, const T* input, T* output, ParallelFor parallel_for);

template <typename T>
void focal_loss_backward(const FocalLoss<T>& loss, const T* input, const LossGradient<T>& gradient,
                         T* grad_input, ParallelFor parallel_for);

}  // namespace mmdet_ops::cpu
