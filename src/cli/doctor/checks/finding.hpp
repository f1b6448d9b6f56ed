#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/support/json.hpp"
#include "runtime/verdict/remedy.hpp"

namespace torch_arch_guard::doctor {

enum class Id : std::uint8_t {
#define FINDING(name, id) name,
#include "cli/doctor/checks/finding_ids.inc"
#undef FINDING
};

/// What a fix for one of torch's libraries changes, where the finding's id does not tell.
enum class Changes : std::uint8_t { kPackage, kVariable, kTorch };

struct Finding {
  Id id = Id::kMachine;
  Severity severity = Severity::kOk;
  std::string message;
  Strings evidence = {};
  std::string fix = {};  ///< a sentence, then any commands, each on an indented line
  Remedy remedy = {};    ///< what `fix` words, where a verdict on GPU code chose it
  bool explains_error = false;
  std::string subject = {};  ///< the package that it is about, unless that is torch
  bool is_latent = false;    ///< too weak to report, unless it explains an error
  Changes changes = Changes::kPackage;
};

using Findings = std::vector<Finding>;

Json to_json(const Finding& finding);

}  // namespace torch_arch_guard::doctor
