#pragma once

#include <map>
#include <string>

#include "runtime/support/json.hpp"
#include "runtime/support/version.hpp"
#include "runtime/verdict/decision.hpp"

/// What `run` does about a library that a Python beneath it loads.
namespace torch_arch_guard::run {

struct Loading {
  std::string library;
  std::string python;
  Version python_version;
  std::string torch;  ///< its directory; empty if that Python has none
};

struct Ruling : Decision {
  bool checks_itself = false;  ///< importing it gives the warning anyway
  Json report = {};
};

/// For each library of the package that this one lies in, so that a package is read once.
std::map<std::string, Ruling> rule_before_loading(const Loading& loading);

/// A refusal if the loader failed because it was built for another torch. Asking only then costs
/// a healthy import nothing, and cannot be a false alarm.
Ruling rule_after_failure(const Loading& loading);

}  // namespace torch_arch_guard::run
