#include "runtime/verdict/decision.hpp"

#include <utility>

#include "runtime/support/os.hpp"
#include "runtime/verdict/message.hpp"

namespace torch_arch_guard {

Policy effective_policy(const Manifest& manifest, std::string* complaint) {
  constexpr const char* kVariable = "TORCH_ARCH_GUARD";
  const std::string text = os::environment(kVariable).value_or("");
  try {
    if (!trim(text).empty()) return parse_policy(text, kVariable);
  } catch (const Error& error) {
    if (complaint != nullptr) *complaint = error.what();
  }
  return manifest.policy;
}

Decision decide(Verdict verdict, Policy policy, std::string_view action) {
  const bool refuse = verdict.severity == Severity::kError && policy == Policy::kError;
  std::string text = policy == Policy::kOff ? "" : message(verdict);
  if (refuse) text += way_around(verdict, action);
  return {refuse, std::move(text), std::move(verdict)};
}

}  // namespace torch_arch_guard
