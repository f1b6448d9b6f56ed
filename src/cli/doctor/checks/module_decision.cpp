#include "cli/doctor/checks/module_decision.hpp"

#include <string>

namespace torch_arch_guard::doctor {

ModuleDecision decide_module(const Environment& env, const Extension& module) {
  bool any_guarded = false;
  bool all_guarded = true;
  std::string damage;
  for (const ExtensionFile& file : module.files) {
    any_guarded = any_guarded || file.checks_itself;
    all_guarded = all_guarded && (file.checks_itself || file.code.units.empty());
    if (!file.damage.empty()) damage = printable(concat({file.path, " ", file.damage, "."}));
  }
  // An unguarded module without GPU code must not be refused just because libtorch has no code for
  // the GPU.
  Decision decision =
      module.code.files.empty() ? Decision() : decide(judge_extension(env, module), "load");
  if (effective_policy(module.code.policy) != Policy::kOff) {
    if (!env.health.no_answer.empty()) decision = skipped_check(env.health.no_answer);
    if (!env.machine.devices.empty() && decision.message.empty() && !damage.empty()) {
      decision = skipped_check(damage);
    }
  }
  return {decision, any_guarded && all_guarded};
}

}  // namespace torch_arch_guard::doctor
