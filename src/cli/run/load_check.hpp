// Checks a library before Python loads it, and explains afterwards why one has failed to load.
// The hooks of `run` use the same check as torch_arch_guard.load() and load_library().
#pragma once

#include <string>

#include "cli/doctor/checks/module_decision.hpp"
#include "runtime/support/json.hpp"
#include "runtime/support/version.hpp"

namespace torch_arch_guard::run {

/// A LoadRequest describes what a Python is about to load.
struct LoadRequest {
  std::string target;  ///< The path of a library. If `is_explicit`, it may be a module's name.
  /// This is true if the program called load() or load_library(). The target is then always
  /// checked, and checked alone. Otherwise a hook of `run` intercepted the load, and the target is
  /// checked together with the rest of its package.
  bool is_explicit = false;
  std::string python;  ///< The path of the Python executable.
  Version python_version;
  std::string torch;  ///< The directory of that Python's torch, or empty if it has none.
};

/// A LoadDecision says whether to refuse a load, and what to tell the user.
struct LoadDecision : doctor::ModuleDecision {
  Json report = {};  ///< The verdict behind a refusal, which becomes the exception's `arch_report`.
  bool links_torch = false;
  bool driver_hangs = false;
  // The hooks of `run` remember these lists, so that a package is read only once.
  Strings libraries = {};            ///< All libraries of the package.
  Strings affected = {};             ///< The libraries that the refusal or warning applies to.
  Strings checking_themselves = {};  ///< The affected libraries that have an import guard.
};

/// Applies the import guard's rules to files that have not been loaded, guarded or not. Throws
/// Error if the target does not exist, or if a TORCH_ARCH_GUARD_* variable is malformed.
LoadDecision check_before_loading(const LoadRequest& request);

/// Returns a refusal if the loader failed because the library was built for another torch. Asking
/// only after a failure costs a healthy import nothing, and cannot raise a false alarm.
LoadDecision explain_load_failure(const LoadRequest& request);

}  // namespace torch_arch_guard::run
