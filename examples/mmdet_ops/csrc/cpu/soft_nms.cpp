// This file implements Soft-NMS (Bodla et al., 2017), in which the best box lowers the scores of
// the boxes that it overlaps.

#include <algorithm>
#include <cmath>
#include <vector>

#include "cpu/kernels.hpp"
#include "cpu/ranking.hpp"

namespace mmdet_ops::cpu {
namespace {

template <typename T>
struct Candidate {
  Box<T> box;
  T score;
  int64_t index, label;

  Ranked<T> rank() const { return {score_key(score), index}; }
};

template <typename T>
T decay(const Box<T>& winner, const Box<T>& other, const SoftNmsRule<T>& rule) {
  const Intersection<T> shared(winner, other, rule.offset);
  const T iou = shared.exists() ? shared.iou() : 0;
  if (rule.decay == Decay::kGaussian) return iou > 0 ? std::exp(-iou * iou / rule.sigma) : 1;
  if (!(iou >= rule.iou_threshold)) return 1;
  return rule.decay == Decay::kLinear ? 1 - iou : 0;
}

}  // namespace

template <typename T>
int64_t soft_nms(const Detections<T>& input, const SoftNmsRule<T>& rule, const Kept<T>& kept) {
  std::vector<Candidate<T>> waiting(input.count);
  for (int64_t i = 0; i < input.count; ++i) {
    waiting[i] = {box_at(input, i, rule.offset), input.scores[i], i,
                  input.labels != nullptr ? input.labels[i] : 0};
  }

  int64_t count = 0;
  while (!waiting.empty() && count < kept.capacity) {
    const auto best =
        std::min_element(waiting.begin(), waiting.end(),
                         [](const auto& a, const auto& b) { return a.rank() < b.rank(); });
    const Candidate<T> winner = *best;
    write_kept(input, winner.index, winner.score, kept, count++);
    *best = waiting.back();
    waiting.pop_back();

    for (Candidate<T>& other : waiting) {
      if (other.label == winner.label) other.score *= decay(winner.box, other.box, rule);
    }
    const auto faded = [&](const Candidate<T>& other) { return other.score < rule.min_score; };
    waiting.erase(std::remove_if(waiting.begin(), waiting.end(), faded), waiting.end());
  }
  return count;
}

template int64_t soft_nms(const Detections<float>&, const SoftNmsRule<float>&, const Kept<float>&);
template int64_t soft_nms(const Detections<double>&, const SoftNmsRule<double>&,
                          const Kept<double>&);

}  // namespace mmdet_ops::cpu
