// This header limits the work that one input can cause. docs/command-line.md states the limits.

#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// This is the deepest nesting of archives that is read. It allows for a static library in the
/// payload of a conda package in a layer of a container image.
constexpr int kDeepestNesting = 5;
/// An archive larger than this many bytes is most likely a data set. If it is found in a directory,
/// it is skipped, unless its name is that of a package.
constexpr std::uint64_t kLargestArchiveInDirectory = 2ULL << 30U;
/// This is the largest size in bytes to which one cubin or PTX image may unpack.
constexpr std::uint64_t kLargestImage = 1ULL << 30U;

/// Abort is thrown when reading an input cannot continue. The scanner catches Error for bytes that
/// only look like a fatbin, but it never catches Abort.
struct Abort : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Budget stores how many more bytes one input may unpack and scan. It starts at 100 times the
/// input's size, or at least 1 GiB. Real wheels need up to 15 times their size.
class Budget {
 public:
  explicit Budget(std::uint64_t input_size)
      : left_(std::max<std::uint64_t>(kLargestImage, 100 * input_size)) {}

  /// Throws Abort if fewer than `bytes` are left.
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
