#pragma once

#include <string>
#include <vector>

#include "guard/verdict.hpp"
#include "support/json.hpp"

namespace torch_arch_guard::doctor {

struct Finding {
  std::string id;  ///< stable; docs/doctor.md lists them
  Severity severity = Severity::kOk;
  std::string message;
  Strings evidence = {};
  std::string fix = {};  ///< a sentence, then any commands, each on an indented line
  bool explains_error = false;
};

using Findings = std::vector<Finding>;

const char* to_string(Severity severity);
Json to_json(const Finding& finding);

/// A line of a fix.
std::string command_line(Pieces pieces);

}  // namespace torch_arch_guard::doctor
