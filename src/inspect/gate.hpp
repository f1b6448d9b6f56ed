#pragma once

#include "inspect/file_verdict.hpp"

/// What fails a check, besides a package that cannot run. No I/O.
namespace torch_arch_guard {

struct Gate {
  bool is_strict = false;  ///< every file must run natively, and keep its promises
  bool is_for_kernels =
      false;  ///< the files hold only chosen kernels, and so answer for themselves

  bool admits(const Contents& file, const FileVerdict& verdict) const;
  bool admits_tags(const Inventory& inventory) const;
};

}  // namespace torch_arch_guard
