#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/doctor/checks/finding.hpp"
#include "cli/doctor/environment/environment.hpp"
#include "cli/doctor/logs/log.hpp"

/// The well-known messages. The table is cli/doctor/logs/known_errors.inc.
namespace torch_arch_guard::logs {

using doctor::Finding;
using doctor::Findings;
using doctor::Id;

/// One message, and all else that is known.
struct Case {
  const doctor::Environment& env;
  const Findings& findings;
  const Log& log;
  const Hit& hit;
};

/// Works out a cause from the log. Empty where it cannot tell.
using Reader = std::optional<Finding> (*)(const Case&);

/// What is said where no finding explains a message.
struct Fallback {
  /// The words are only a suggestion, unless the message `proves` a cause or `read` finds one.
  std::string words;
  std::optional<Id> proves = {};
  Reader read = nullptr;
};

struct KnownError {
  std::string phrases;  ///< as PhraseFinder takes them, separated by "|"
  std::string meaning;
  std::vector<Id> causes;  ///< the findings that can explain it, likeliest first
  Fallback fallback;
  bool (*applies)(const Case&) = nullptr;
  bool (*fits)(const Hit&) = nullptr;  ///< for common phrases, whose other uses would crowd it out
};

/// Of those that one line holds, the first that applies counts.
const std::vector<KnownError>& known_errors();

}  // namespace torch_arch_guard::logs
