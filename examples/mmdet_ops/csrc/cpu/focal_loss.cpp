// Sigmoid focal loss, with the rows divided among threads.

#include "cpu/kernels.hpp"

namespace mmdet_ops::cpu {
namespace {

constexpr int64_t kGrainLogits = 4096;  // less work than this is not worth a thread

// Calls visit(row, column, index) for every logit.
template <typename T, typename Visit>
void for_logits(const FocalLoss<T>& loss, ParallelFor parallel_for, Visit visit) {
  if (loss.classes == 0) return;
  parallel_for(loss.rows, ceil_div(kGrainLogits, loss.classes), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      for (int64_t column = 0; column < loss.classes; ++column) {
        visit(row, column, row * loss.classes + column);
      }
    }
  });
}

}  // namespace

template <typename T>
void focal_loss(const FocalLoss<T>& loss, const T* input, T* output, ParallelFor parallel_for) {
  for_logits(loss, parallel_for, [&](int64_t row, int64_t column, int64_t i) {
    output[i] = loss.value(row, column, input[i]);
  });
}

template <typename T>
void focal_loss_backward(const FocalLoss<T>& loss, const T* input, const LossGradient<T>& gradient,
                         T* grad_input, ParallelFor parallel_for) {
  for_logits(loss, parallel_for, [&](int64_t row, int64_t column, int64_t i) {
    grad_input[i] =
        loss.slope(row, column, input[i]) * gradient.values[i * gradient.stride] * gradient.scale;
  });
}

template void focal_loss(const FocalLoss<float>&, const float*, float*, ParallelFor);
template void focal_loss(const FocalLoss<double>&, const double*, double*, ParallelFor);
template void focal_loss_backward(const FocalLoss<float>&, const float*, const LossGradient<float>&,
                                  float*, ParallelFor);
template void focal_loss_backward(const FocalLoss<double>&, const double*,
                                  const LossGradient<double>&, double*, ParallelFor);

}  // namespace mmdet_ops::cpu
