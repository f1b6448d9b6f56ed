#pragma once

#include <string>
#include <vector>

#include "cli/inspect/package_verdict.hpp"

/// This header says what fails a check, besides a package that cannot run. It does no I/O.
namespace torch_arch_guard {

/// One file's verdict on one GPU.
struct JudgedFile {
  const Contents* file;
  std::string gpu;  ///< as a report names it
  const FileVerdict* verdict;
};

/// One reason why `check --strict` fails.
struct StrictFailure {
  std::string path;
  std::string reason;  ///< continues a sentence that starts with the path
  std::string fix;
};

struct Gate {
  bool is_strict = false;  ///< every file must run natively, and keep its promises
  /// The files hold only chosen kernels, and so answer for themselves.
  bool is_for_kernels = false;

  bool admits(const Contents& file, const FileVerdict& verdict) const;
  /// Empty unless the gate is strict. `judged` has every file of `inventory` on every GPU.
  std::vector<StrictFailure> strict_failures(const Inventory& inventory,
                                             const std::vector<PackageFiles>& packages,
                                             const std::vector<JudgedFile>& judged) const;
};

}  // namespace torch_arch_guard
