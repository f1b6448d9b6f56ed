#pragma once

#include "runtime/verdict/decision.hpp"

/// The module, or program, that this copy of the runtime is linked into.
namespace torch_arch_guard {

/// Its verdict, and all that this refers to.
struct Situation {
  Package package;
  std::optional<Libtorch> torch;  ///< the one that is loaded now, if the module uses torch
  Machine machine;
  Verdict verdict;

  /// With a `python`, a fix is a command that rebuilds the installed package.
  Situation(const Manifest& manifest, Machine where, const char* python = nullptr);
  Situation(const Situation&) = delete;
  Situation& operator=(const Situation&) = delete;
};

/// As it was linked in. This looks at no file.
Manifest stated_manifest();
/// The same, with the module's full name, and without code that the linker left out.
Manifest own_manifest();

/// What an import or, without a `python`, a program should do, with the `report` of a refusal.
/// `python` is the interpreter's path, or empty. Never throws.
Decision own_decision(const char* python, Json* report = nullptr);

}  // namespace torch_arch_guard
