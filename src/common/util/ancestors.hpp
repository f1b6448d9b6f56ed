// This file lists the ancestors of the current process, by reading /proc.
#pragma once

#include <string>
#include <vector>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Ancestor stores the command line of one ancestor process.
struct Ancestor {
  std::string directory;  ///< the process's directory in /proc
  Strings command;

  /// Returns the environment that the process started with, as NAME=value strings.
  Strings variables() const;
};

/// Returns the ancestors of this process, parent first. Returns none outside Linux.
std::vector<Ancestor> ancestors();

}  // namespace torch_arch_guard
