// This file computes the sigmoid focal loss on the CPU, with the rows divided among threads.

#include <cmath>
#include <type_traits>

#include "cpu/kernels.hpp"
#include "cpu/usual_range.hpp"

namespace mmdet_ops::cpu {
namespace {

constexpr int64_t kGrainLogits = 4096;  // less work than this is not worth a thread

// Fills a row of results as if no column were the target class. Returns whether all logits are
// within `limit`, which is the range in which the fast math functions are valid.
template <bool kSlope, typename Functions>
bool fill_negatives(const FocalLoss<float> loss, int64_t row, float limit, const float* logits,
                    float* results) {
  const float scale = loss.scale(row, false);
  int usual = 1;
  for (int64_t column = 0; column < loss.classes; ++column) {
    const float margin = -logits[column];
    usual &= static_cast<int>(std::fabs(margin) < limit);
    results[column] =
        kSlope ? -loss.slope_at<Functions>(margin, scale) : loss.value_at<Functions>(margin, scale);
  }
  return usual != 0;
}

template <bool kSlope, typename T>
void fill_row(const FocalLoss<T>& loss, int64_t row, const T* logits, T* results) {
  int64_t begin = 0;
  int64_t end = loss.classes;
  if constexpr (std::is_same_v<T, float>) {
    const float limit = -UsualRange<true>::kLeastExponent / larger(loss.gamma, 1.F) - 1;
    const auto fill = loss.gamma == 2 ? fill_negatives<kSlope, UsualRange<true>>
                                      : fill_negatives<kSlope, UsualRange<false>>;
    if (loss.gamma >= 0 && fill(loss, row, limit, logits, results)) {
      begin = larger<int64_t>(loss.target[row], 0);
      end = begin < end ? begin + 1 : begin;
    }
  }
  for (int64_t i = begin; i < end; ++i) {
    results[i] = kSlope ? loss.slope(row, i, logits[i]) : loss.value(row, i, logits[i]);
  }
}

// Calls visit(row, index of its first logit) for every row.
template <typename T, typename Visit>
void for_rows(const FocalLoss<T>& loss, ParallelFor parallel_for, Visit visit) {
  if (loss.classes == 0) return;
  parallel_for(loss.rows, ceil_div(kGrainLogits, loss.classes), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) visit(row, row * loss.classes);
  });
}

}  // namespace

template <typename T>
void focal_loss(const FocalLoss<T>& loss, const T* input, T* output, ParallelFor parallel_for) {
  for_rows(loss, parallel_for, [&](int64_t row, int64_t first) {
    fill_row<false>(loss, row, input + first, output + first);
  });
}

template <typename T>
void focal_loss_backward(const FocalLoss<T>& loss, const T* input, const LossGradient<T>& gradient,
                         T* grad_input, ParallelFor parallel_for) {
  for_rows(loss, parallel_for, [&](int64_t row, int64_t first) {
    fill_row<true>(loss, row, input + first, grad_input + first);
    // The compiler can tell that a local copy does not alias the result.
    const LossGradient<T> outer = gradient;
    for (int64_t i = first; i < first + loss.classes; ++i) {
      grad_input[i] = grad_input[i] * outer.values[i * outer.stride] * outer.scale;
    }
  });
}

template void focal_loss(const FocalLoss<float>&, const float*, float*, ParallelFor);
template void focal_loss(const FocalLoss<double>&, const double*, double*, ParallelFor);
template void focal_loss_backward(const FocalLoss<float>&, const float*, const LossGradient<float>&,
                                  float*, ParallelFor);
template void focal_loss_backward(const FocalLoss<double>&, const double*,
                                  const LossGradient<double>&, double*, ParallelFor);

}  // namespace mmdet_ops::cpu
