#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/doctor/checks/finding.hpp"
#include "cli/doctor/environment/environment.hpp"

/// Somebody else's machine, from what they pasted. Nothing of this one is read.
namespace torch_arch_guard::logs {

/// What a report says, as it says it.
struct Statements {
  std::map<std::string, std::string> fields;  ///< by the names in cli/doctor/logs/report_fields.cpp
  Strings gpus;
  Versions packages;
};

/// Takes a line of `LineSplitter`'s. What is kept is bounded.
void read_statements(const std::string& line, Statements& statements);

struct Hearsay {
  doctor::Environment env;
  doctor::Findings
      findings;  ///< those of `diagnose` that the report can bear, and one on the report
};

Hearsay diagnose_report(const Statements& statements);

}  // namespace torch_arch_guard::logs
