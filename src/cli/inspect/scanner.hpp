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

/// Adds what an image revealed to its unit.
void absorb(CodeUnit& unit, DeviceImage image, Depth depth);

/// Finds fatbins by their magic number, moving only forwards, and unpacks images on all cores.
class Scanner {
 public:
  struct Found {
    CodeUnit unit;
    std::string damage;  ///< why an image could not be read; empty if all could
  };

  Scanner(Source& file, const ReadOptions& options, Budget& budget)
      : file_(file), options_(options), budget_(budget) {}

  void scan(std::uint64_t from, std::uint64_t to);
  /// Waits for the workers. The result is in the order of scanning.
  std::vector<Found> finish();

 private:
  struct Job {
    std::size_t found;
    std::uint64_t bytes;
    std::future<DeviceImage> result;
  };

  std::uint64_t next_magic(std::uint64_t from, std::uint64_t to);
  bool read_candidate(std::uint64_t offset, std::uint64_t limit);
  void visit(const FatbinEntry& entry);
  bool wanted(const FatbinEntry& entry, std::uint64_t bytes) const;
  void collect(Job job);
  void collect_oldest();

  Source& file_;
  const ReadOptions& options_;
  Budget& budget_;
  std::vector<Found> found_;
  std::deque<Job> jobs_;
  std::uint64_t bytes_in_flight_ = 0;
  bool kernels_answered_ = false;  ///< for the fatbin being read
  bool toolkit_asked_ = false;
};

}  // namespace torch_arch_guard
