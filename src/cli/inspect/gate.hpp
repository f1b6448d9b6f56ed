// This header decides what makes `check` fail, apart from a package that cannot run. It does no
// I/O.

#pragma once

#include <string>
#include <vector>

#include "cli/inspect/package_verdict.hpp"

namespace torch_arch_guard {

/// JudgedFile stores one file's verdict on one GPU.
struct JudgedFile {
  const Contents* file;
  std::string gpu;  ///< the GPU's label in the report
  const FileVerdict* verdict;
};

/// StrictFailure stores one reason why `check --strict` fails, and its fix.
struct StrictFailure {
  std::string path;
  std::string reason;  ///< the reason, worded to follow the path in a sentence
  std::string fix;
};

/// Gate stores the options of `check` that decide whether a file passes.
struct Gate {
  /// Whether --strict was given, which requires every file to run natively, and to match its
  /// manifest and its wheel's tags.
  bool is_strict = false;
  /// Whether --kernel was given. The files then hold only the matching kernels, so each file is
  /// judged by itself and not together with its package.
  bool is_for_kernels = false;

  /// Returns whether a file with this verdict passes the check.
  bool admits(const Contents& file, const FileVerdict& verdict) const;
  /// Returns the reasons why --strict fails, or none if the gate is not strict. `judged` must have
  /// the verdict of every file of `inventory` on every GPU.
  std::vector<StrictFailure> strict_failures(const Inventory& inventory,
                                             const std::vector<PackageFiles>& packages,
                                             const std::vector<JudgedFile>& judged) const;
};

}  // namespace torch_arch_guard
