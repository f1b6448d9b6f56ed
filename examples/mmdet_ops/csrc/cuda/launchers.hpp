// This file declares the GPU launcher of each op, over contiguous device memory, for T = float,
// double and Half. The .cu files include no torch header, so they build quickly and with an old
// nvcc.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>

#include "common/focal_loss.hpp"
#include "common/nms.hpp"
#include "common/roi_align.hpp"

namespace mmdet_ops::cuda {

// An Allocate returns uninitialised device memory that stays valid until the launcher returns.
using Allocate = std::function<void*(std::size_t bytes)>;

// Runs NMS, waits for the stream, and returns how many boxes were kept. `order` lists the indices
// of the boxes, best first.
template <typename T>
int64_t nms(const Detections<T>& input, const int64_t* order, const NmsRule<Math<T>>& rule,
            const Kept<T>& kept, const Allocate& allocate, cudaStream_t stream);

// Takes each bin's maximum and records its sample in `argmax`; averages if `argmax` is null.
template <typename T>
void roi_align(const RoiAlignShape& shape, const T* input, const Math<T>* rois, T* output,
               int32_t* argmax, cudaStream_t stream);

// Adds the gradients to `grad_input`. It is float when T is Half, because old GPUs have no atomic
// add for halves.
template <typename T>
void roi_align_backward(const RoiAlignShape& shape, const T* grad_output, const Math<T>* rois,
                        const int32_t* argmax, Math<T>* grad_input, cudaStream_t stream);

template <typename T>
void focal_loss(const FocalLoss<Math<T>>& loss, const T* input, T* output, cudaStream_t stream);

template <typename T>
void focal_loss_backward(const FocalLoss<Math<T>>& loss, const T* input,
                         const LossGradient<T>& gradient, T* grad_input, cudaStream_t stream);

}  // namespace mmdet_ops::cuda
