// This file computes the sigmoid focal loss on the GPU, with one thread for each logit.

#include "cuda/launch.cuh"
#include "cuda/launchers.hpp"
#include "cuda/portable.cuh"

namespace mmdet_ops::cuda {
namespace {

constexpr int kThreads = 256;

template <typename T>
__global__ void losses(FocalLoss<Math<T>> loss, const T* input, T* output) {
  const int64_t i = global_thread();
  if (i >= loss.rows * loss.classes) return;
  store(output[i], loss.value(i / loss.classes, i % loss.classes, widen(input[i])));
}

template <typename T>
__global__ void slopes(FocalLoss<Math<T>> loss, const T* input, LossGradient<T> gradient,
                       T* grad_input) {
  const int64_t i = global_thread();
  if (i >= loss.rows * loss.classes) return;
  const Math<T> slope = loss.slope(i / loss.classes, i % loss.classes, widen(input[i]));
  store(grad_input[i], slope * widen(gradient.values[i * gradient.stride]) * gradient.scale);
}

template <typename M>
unsigned blocks_for(const FocalLoss<M>& loss) {
  return static_cast<unsigned>(ceil_div<int64_t>(loss.rows * loss.classes, kThreads));
}

}  // namespace

template <typename T>
void focal_loss(const FocalLoss<Math<T>>& loss, const T* input, T* output, cudaStream_t stream) {
  if (blocks_for(loss) == 0) return;
  launch(losses<T>, blocks_for(loss), kThreads, stream, loss, input, output);
}

template <typename T>
void focal_loss_backward(const FocalLoss<Math<T>>& loss, const T* input,
                         const LossGradient<T>& gradient, T* grad_input, cudaStream_t stream) {
  if (blocks_for(loss) == 0) return;
  launch(slopes<T>, blocks_for(loss), kThreads, stream, loss, input, gradient, grad_input);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define MMDET_OPS_INSTANTIATE(T)                                                                 \
  template void focal_loss(const FocalLoss<Math<T>>&, const T*, T*, cudaStream_t);               \
  template void focal_loss_backward(const FocalLoss<Math<T>>&, const T*, const LossGradient<T>&, \
                                    T*, cudaStream_t);
// NOLINTEND(bugprone-macro-parentheses)
MMDET_OPS_INSTANTIATE(float)
MMDET_OPS_INSTANTIATE(double)
MMDET_OPS_INSTANTIATE(Half)
#undef MMDET_OPS_INSTANTIATE

}  // namespace mmdet_ops::cuda
