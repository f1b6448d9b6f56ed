#pragma once

#include <string>
#include <vector>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

struct Ancestor {
  std::string directory;  ///< in /proc
  Strings command;

  Strings variables() const;
};

/// The processes above this one, nearest first. None outside Linux.
std::vector<Ancestor> ancestors();

}  // namespace torch_arch_guard
