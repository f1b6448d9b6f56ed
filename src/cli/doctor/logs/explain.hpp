#pragma once

#include <string>
#include <vector>

#include "cli/doctor/logs/known_errors.hpp"

/// From a log and an environment's findings to the causes of a failure. No I/O.
namespace torch_arch_guard::logs {

struct Recognised {
  std::string line;  ///< of the log, shortened
  std::string meaning;
  std::string hint;  ///< what to try; empty if a finding explains the failure
};

/// The files and the packages that `read_environment` should look at too.
void widen(doctor::Scope& scope, const Log& log);

/// The known messages, in the log's order. Marks the findings that explain them, adds those that
/// the log itself proves, and moves them all to the front.
std::vector<Recognised> explain_log(const Log& log, const doctor::Environment& env,
                                    Findings& findings);

}  // namespace torch_arch_guard::logs
