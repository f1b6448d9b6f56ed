#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "inspect/contents.hpp"
#include "runtime/arch/rules.hpp"

/// Whether a file's device code runs on a GPU, judged fatbin by fatbin. No I/O.
namespace torch_arch_guard {

struct FileVerdict {
  Status status = Status::kNoDeviceCode;
  std::string reason;
  bool certain = true;                   ///< false where the evidence for Orin conflicts
  std::size_t judged = 0;                ///< fatbins with kernels, less optional ones
  std::vector<const CodeUnit*> failing;  ///< those of them that cannot run
};

FileVerdict judge_file(const Contents& file, Arch gpu, std::optional<Version> driver);

/// The oldest driver, as a CUDA version, that loads the file's SASS; empty if nothing tells.
std::optional<Version> oldest_driver(const Contents& file);

}  // namespace torch_arch_guard
