// This check reports a variable, such as CUDA_FORCE_PTX_JIT, that makes the driver ignore the only
// usable GPU code of torch or of an extension.

#include <algorithm>

#include "cli/doctor/checks/checks.hpp"

namespace torch_arch_guard::doctor {

void check_jit_variable(const Environment& env, Findings& findings) {
  Strings names;
  Severity severity = Severity::kWarning;
  const auto consider = [&](const std::string& name, const Verdict& verdict) {
    if (!is_due_to_jit_variable(verdict)) return;
    names.push_back(printable(name));
    severity = std::max(severity, verdict.severity);
  };
  if (const Libtorch* torch = env.cuda_torch()) consider("torch", judge(*torch, env.machine));
  for (const Extension& extension : env.extensions) {
    if (!extension.may_be_unused)
      consider(extension.name, judge(extension.code, nullptr, env.machine));
  }
  if (names.empty()) return;
  const Remedy remedy = {Action::kUnsetVariable};
  const bool is_forced = env.machine.jit == Jit::kForced;
  findings.insert(
      findings.begin(),
      {Id::kJitVariable,
       severity,
       concat({env.machine.jit_variable, " makes the driver ignore ", is_forced ? "SASS" : "PTX",
               ", which leaves no GPU code in ", join(names, ", "), "."}),
       {},
       fix_commands(remedy, env, {}),
       remedy});
}

}  // namespace torch_arch_guard::doctor
