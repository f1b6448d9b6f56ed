#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/inspect/file_code.hpp"

/// The verdict on one file and one GPU, with its reason counted out in fatbins. No I/O.
namespace torch_arch_guard {

struct FileVerdict {
  Status status = Status::kNoDeviceCode;
  std::string reason;
  bool certain = true;  ///< false where the evidence for Orin conflicts
  bool blames_driver = false;
  bool left_behind = false;              ///< as in CodeVerdict
  std::size_t judged = 0;                ///< fatbins with kernels, less optional ones
  std::vector<const CodeUnit*> failing;  ///< those of them that cannot run
};

FileVerdict judge_file(const Contents& file, Arch gpu, DriverMode driver);

}  // namespace torch_arch_guard
