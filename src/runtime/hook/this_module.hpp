// This file checks the module, or program, that this copy of the runtime is linked into.
#pragma once

#include "runtime/verdict/decision.hpp"

namespace torch_arch_guard {

/// ModuleCheck stores the verdict on this module, and owns the package, libtorch and machine that
/// the verdict refers to.
struct ModuleCheck {
  Package package;
  std::optional<Libtorch> torch;  ///< the loaded libtorch, if the module uses torch
  Machine machine;
  Verdict verdict;

  /// Computes the verdict for the machine `where`. If `python`, the interpreter's path, is given,
  /// the fix can include the command that rebuilds the installed package.
  ModuleCheck(const Manifest& manifest, Machine where, const char* python = nullptr);
  ModuleCheck(const ModuleCheck&) = delete;
  ModuleCheck& operator=(const ModuleCheck&) = delete;
};

/// Returns the manifest exactly as it was linked into this module, without reading any file.
Manifest embedded_manifest();
/// Returns this module's manifest with the module's full dotted name, and without any code that the
/// linker left out.
Manifest effective_manifest();

/// Decides whether this module may load. `python` is the interpreter's path (empty if unknown) for
/// an import, and null for a C++ program. On a refusal, the JSON report is stored in `report`.
/// Never throws.
Decision decide_module_load(const char* python, Json* report = nullptr);

}  // namespace torch_arch_guard
