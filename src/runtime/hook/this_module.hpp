#pragma once

#include "runtime/verdict/decision.hpp"

/// The module, or program, that this copy of the runtime is linked into.
namespace torch_arch_guard {

/// All that its verdict rests on.
struct Situation {
  Package package;
  std::optional<Libtorch> torch;  ///< the one that is loaded now, if the module uses torch
  Machine machine;

  Situation(const Manifest& manifest, Machine where);
  Verdict verdict() const { return judge(package, torch ? &*torch : nullptr, machine); }
};

Manifest own_manifest();

/// What an import should do, with the `report` of a refusal. Never throws.
Decision own_decision(bool is_import, Json* report = nullptr);

}  // namespace torch_arch_guard
