// This header searches a file for fatbins, and unpacks the images that are needed.

#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <string>
#include <vector>

#include "cli/inspect/contents.hpp"
#include "cli/inspect/device_image.hpp"
#include "cli/inspect/limits.hpp"

namespace torch_arch_guard {

/// Records in `unit` the kernels and the toolkit version that were read from one of its images.
void add_image_to_unit(CodeUnit& unit, DeviceImage image, Depth depth);

/// Scanner finds the fatbins in a file by their magic number. It reads only forwards, and unpacks
/// images on all cores.
class Scanner {
 public:
  /// Found stores one fatbin that the scanner found.
  struct Found {
    CodeUnit unit;
    std::string damage;  ///< the reason why an image could not be read; empty if all could
  };

  Scanner(Source& file, const ReadOptions& options, Budget& budget)
      : file_(file), options_(options), budget_(budget) {}

  /// Finds the fatbins between the byte offsets `from` and `to`.
  void scan(std::uint64_t from, std::uint64_t to);
  /// Waits for the worker threads, and returns the fatbins in the order in which they were found.
  std::vector<Found> finish();

 private:
  /// Job stores the unpacking of one image, which may run on a worker thread.
  struct Job {
    std::size_t found;  ///< the fatbin's index in `found_`
    std::uint64_t bytes;
    std::future<DeviceImage> result;
  };

  std::uint64_t next_magic(std::uint64_t from, std::uint64_t to);
  /// Tries to read a fatbin at `offset`. Returns false if the bytes there are not a valid fatbin.
  bool read_candidate(std::uint64_t offset, std::uint64_t limit);
  void visit(const FatbinEntry& entry);
  /// Returns whether an image of this size must be unpacked at the requested depth.
  bool should_unpack(const FatbinEntry& entry, std::uint64_t bytes) const;
  void collect(Job job);
  void collect_oldest();

  Source& file_;
  const ReadOptions& options_;
  Budget& budget_;
  std::vector<Found> found_;
  std::deque<Job> jobs_;
  std::uint64_t bytes_in_flight_ = 0;
  /// Whether it is already known if the current fatbin has kernels.
  bool kernels_checked_ = false;
  /// Whether a cubin has already been unpacked to learn the toolkit version.
  bool toolkit_checked_ = false;
};

}  // namespace torch_arch_guard
