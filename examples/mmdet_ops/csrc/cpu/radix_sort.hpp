// This file implements a stable radix sort by an unsigned key. When an image has few objects,
// sorting takes most of NMS's time, and this sort is several times faster than std::sort.
#pragma once

#include <array>
#include <cstddef>
#include <utility>
#include <vector>

namespace mmdet_ops::cpu {

template <typename Item, typename KeyOf>
void radix_sort(std::vector<Item>& items, KeyOf key_of) {
  if (items.empty()) return;
  auto varying = decltype(key_of(items[0])){0};
  for (const Item& item : items) varying |= key_of(item) ^ key_of(items[0]);

  std::vector<Item> sorted(items.size());
  for (unsigned shift = 0; shift < 8 * sizeof varying; shift += 8) {
    if ((varying >> shift & 0xffU) == 0) continue;
    const auto digit = [&](const Item& item) { return key_of(item) >> shift & 0xffU; };
    std::array<std::size_t, 256> places{};
    for (const Item& item : items) ++places[digit(item)];
    std::size_t next = 0;
    for (std::size_t& place : places) next += std::exchange(place, next);
    for (const Item& item : items) sorted[places[digit(item)]++] = item;
    items.swap(sorted);
  }
}

}  // namespace mmdet_ops::cpu
