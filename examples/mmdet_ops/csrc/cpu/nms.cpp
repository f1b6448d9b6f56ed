// This file implements greedy NMS: each box, best first, is tested against the kept boxes near it.

#include <algorithm>
#include <vector>

#include "cpu/box_grid.hpp"
#include "cpu/kernels.hpp"
#include "cpu/radix_sort.hpp"
#include "cpu/ranking.hpp"

namespace mmdet_ops::cpu {
namespace {

// Runs NMS on the boxes from `first` to `last`, which are sorted best first and all compete with
// each other. Appends at most `limit` survivors to `winners`.
template <typename T, typename Iterator>
void suppress(const Detections<T>& input, const NmsRule<T>& rule, Iterator first, Iterator last,
              int64_t limit, std::vector<Ranked<T>>& winners) {
  std::vector<Box<T>> boxes(last - first);
  std::transform(first, last, boxes.begin(),
                 [&](const Ranked<T>& box) { return box_at(input, box.index, rule.offset); });
  BoxGrid<T> grid(boxes, rule);
  for (auto box = boxes.begin(); box != boxes.end() && limit > 0; ++box, ++first) {
    if (grid.try_add(*box)) {
      winners.push_back(*first);
      --limit;
    }
  }
}

}  // namespace

template <typename T>
int64_t nms(const Detections<T>& input, const NmsRule<T>& rule, const Kept<T>& kept) {
  std::vector<Ranked<T>> ranked, winners;
  ranked.reserve(input.count);
  winners.reserve(kept.capacity);
  for (int64_t i = 0; i < input.count; ++i) {
    if (rule.admits(input.scores[i])) ranked.push_back({score_key(input.scores[i]), i});
  }
  radix_sort(ranked, [](const Ranked<T>& box) { return box.key; });

  if (input.labels == nullptr) {
    suppress(input, rule, ranked.begin(), ranked.end(), kept.capacity, winners);
  } else {
    const auto label = [&](const Ranked<T>& box) {
      return static_cast<uint64_t>(input.labels[box.index]);
    };
    radix_sort(ranked, label);
    for (auto first = ranked.begin(); first != ranked.end();) {
      const auto last = std::partition_point(
          first, ranked.end(), [&](const Ranked<T>& box) { return label(box) == label(*first); });
      suppress(input, rule, first, last, kept.capacity, winners);
      first = last;
    }
    std::sort(winners.begin(), winners.end());
  }

  const int64_t count = std::min(static_cast<int64_t>(winners.size()), kept.capacity);
  for (int64_t place = 0; place < count; ++place) {
    const int64_t index = winners[place].index;
    write_kept(input, index, input.scores[index], kept, place);
  }
  return count;
}

template int64_t nms(const Detections<float>&, const NmsRule<float>&, const Kept<float>&);
template int64_t nms(const Detections<double>&, const NmsRule<double>&, const Kept<double>&);

}  // namespace mmdet_ops::cpu
