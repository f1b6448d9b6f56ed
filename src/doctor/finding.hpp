#pragma once

#include <string>
#include <vector>

#include "runtime/support/json.hpp"
#include "runtime/verdict/verdict.hpp"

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

Json to_json(const Finding& finding);

/// A line of a fix.
std::string command_line(Pieces pieces);
/// The lines of a fix that run a program, or that set or unset a variable.
std::string program_lines(const std::string& path, std::string_view arguments);
std::string set_lines(std::string_view name, std::string_view value);
std::string unset_lines(std::string_view name);

}  // namespace torch_arch_guard::doctor
