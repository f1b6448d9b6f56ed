#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/support/text.hpp"

/// Bounds on the work that one input can cause. docs/command-line.md states them.
namespace torch_arch_guard {

/// A static library in the body of a conda package in a layer of an image is five deep.
constexpr int kDeepestNesting = 5;
/// A larger archive that is met in a directory, and is no package, is most likely a data set.
constexpr std::uint64_t kLargestArchiveInDirectory = 2ULL << 30U;
constexpr std::uint64_t kLargestImage = 1ULL << 30U;

/// Reading cannot go on. Unlike Error, it is never taken for bytes that only look like a fatbin.
struct Abort : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// How many bytes one input may unpack and scan. Real wheels need up to 15 times their size.
class Budget {
 public:
  explicit Budget(std::uint64_t input_size)
      : left_(std::max<std::uint64_t>(kLargestImage, 100 * input_size)) {}

  void require(std::uint64_t bytes) const {
    if (bytes <= left_) return;
    throw Abort("is refused: it unpacks to more than the limit of 100 times its size, or 1 GiB");
  }
  void spend(std::uint64_t bytes) {
    require(bytes);
    left_ -= bytes;
  }

 private:
  std::uint64_t left_;
};

}  // namespace torch_arch_guard
