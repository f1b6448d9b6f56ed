#include "runtime/verdict/decision.hpp"

#include "runtime/support/os.hpp"
#include "runtime/verdict/message.hpp"

namespace torch_arch_guard {

Policy effective_policy(Policy fallback, std::string* policy_error) {
  constexpr const char* kVariable = "TORCH_ARCH_GUARD";
  const std::string text = os::environment(kVariable).value_or("");
  try {
    if (!trim(text).empty()) return parse_policy(text, kVariable);
  } catch (const Error& error) {
    if (policy_error != nullptr) *policy_error = error.what();
  }
  return fallback;
}

Decision decide(const Verdict& verdict, std::string_view action) {
  std::string policy_error;
  const Policy policy = effective_policy(verdict.package.policy, &policy_error);
  if (policy == Policy::kOff) return {};
  Decision decision = {verdict.severity == Severity::kError && policy == Policy::kError,
                       message(verdict)};
  if (verdict.problem != Problem::kNone) {
    decision.cause = decimal(static_cast<int>(verdict.problem));
    for (const DeviceVerdict& judged : verdict.devices) {
      append(decision.cause, {" ", to_string(judged.gpu), judged.runs() ? "+" : "-"});
    }
  }
  decision.cause += policy_error;
  std::string& text = decision.message;
  if (decision.refuse) text += override_hint(verdict, action);
  if (!policy_error.empty()) append(text, {text.empty() ? "" : "\n", policy_error});
  return decision;
}

Decision skipped_check(std::string_view cause) {
  return {false, concat({"The GPU check was skipped. ", cause}), std::string(cause)};
}

}  // namespace torch_arch_guard
