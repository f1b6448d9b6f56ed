// The sigmoid focal loss of one logit (Lin et al., 2017), shared by the CPU and the GPU.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/scalar.hpp"

namespace mmdet_ops {

template <typename T>
struct FocalLoss {
  const int64_t* target;  // [rows]: a class, or `classes` for background
  const T* weight;        // [classes], or null
  int64_t rows, classes;
  T gamma, alpha;

  MMDET_OPS_INLINE T value(int64_t row, int64_t column, T logit) const {
    const Terms t = terms(row, column, logit);
    return -t.factor * t.log_right;
  }

  // The derivative of value() by the logit.
  MMDET_OPS_INLINE T slope(int64_t row, int64_t column, T logit) const {
    const Terms t = terms(row, column, logit);
    return t.sign * t.factor * (gamma * t.right * t.log_right - t.wrong);
  }

 private:
  struct Terms {
    T sign;          // +1 for the row's class, -1 for the others
    T right, wrong;  // the probabilities of the right and the wrong answer
    T log_right;
    T factor;  // everything that multiplies the cross entropy
  };

  MMDET_OPS_INLINE Terms terms(int64_t row, int64_t column, T logit) const {
    const int64_t label = target[row];
    const bool positive = label == column;
    const T margin = positive ? logit : -logit;
    // Written around exp(-|margin|), which cannot overflow, and never as 1 - p, which cancels.
    const T odds = std::exp(-std::fabs(margin));
    const T total = 1 + odds;
    const T likely = 1 / total;
    // log1p(odds), in a fraction of its time: the second term restores what `total` rounded away.
    const T log_total = std::log(total) + (odds - (total - 1)) * likely;
    // Blending by 0 or 1 is exact, and spares a CPU branches that it cannot predict.
    const T correct = static_cast<T>(!std::signbit(margin));

    Terms t;
    t.sign = positive ? T{1} : T{-1};
    t.right = (correct + (1 - correct) * odds) * likely;
    t.wrong = (correct * odds + (1 - correct)) * likely;
    t.log_right = smaller(margin, T{0}) - log_total;
    t.factor = gamma == 2 ? t.wrong * t.wrong : std::pow(t.wrong, gamma);
    t.factor *= positive ? alpha : 1 - alpha;
    if (weight != nullptr && label >= 0 && label < classes) t.factor *= weight[label];
    return t;
  }
};

// The gradient that reaches each element's loss.
template <typename T>
struct LossGradient {
  const T* values;
  int64_t stride;  // 0 after a reduction, which leaves one value for all
  Math<T> scale;
};

}  // namespace mmdet_ops
