#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "doctor/finding.hpp"

namespace torch_arch_guard::doctor {

struct Recognised {
  std::string line;  ///< of the log, shortened
  std::string meaning;
  std::string hint;  ///< what to try; empty if a finding explains it
};

/// Finds the well-known messages in a log, in its order. Marks the findings that explain them, and
/// moves those to the front.
std::vector<Recognised> explain_log(std::string_view text, Findings& findings);

}  // namespace torch_arch_guard::doctor
