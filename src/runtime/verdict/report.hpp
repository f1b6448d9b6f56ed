// This file turns a verdict into the JSON report that a guarded module offers to Python.
#pragma once

#include "runtime/support/json.hpp"
#include "runtime/verdict/verdict.hpp"

namespace torch_arch_guard {

/// Returns the verdict as the JSON object that a module's `__arch_report__()` returns.
Json to_json(const Verdict& verdict);

/// Converts an outcome to the Status that reports use for files.
Status status_of(const Outcome& outcome);
/// Converts a package's fit to the Status that reports use for files.
Status status_of(PackageFit package_fit);

}  // namespace torch_arch_guard
