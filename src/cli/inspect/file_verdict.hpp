// This header computes the verdict for one file on one GPU, with a reason that counts the affected
// fatbins. It does no I/O.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/inspect/file_code.hpp"

namespace torch_arch_guard {

/// FileVerdict stores whether one file runs on one GPU, and why.
struct FileVerdict {
  Status status = Status::kNoDeviceCode;
  std::string reason;
  /// False if public reports disagree on whether the code runs, as they do for Jetson Orin.
  bool certain = true;
  bool blames_driver = false;  ///< whether the driver, and not missing code, causes the failure
  bool left_behind = false;    ///< whether the file was built only for older GPUs; see CodeVerdict
  /// The number of fatbins that the verdict counts: those with kernels, except optional fatbins
  /// that were not built for this GPU.
  std::size_t judged = 0;
  std::vector<const CodeUnit*> failing;  ///< the counted fatbins that cannot run
};

FileVerdict judge_file(const Contents& file, Arch gpu, DriverMode driver);

}  // namespace torch_arch_guard
