#include "doctor/checks.hpp"

#include <algorithm>

namespace torch_arch_guard::doctor {

void sort_findings(Findings& findings) {
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
}

Findings diagnose(const Environment& env) {
  Findings findings;
  // Causes come before their effects.
  check_driver(env, findings);
  check_torch(env, findings);
  check_libraries(env, findings);
  check_extension_links(env, findings);
  if (!env.torch || !env.torch->rocm) {
    check_extension_code(env, findings);
    check_build_tools(env, findings);
    check_arch_list(env, findings);
  }
  if (env.machine.platform == Platform::kWindows) {
    findings.push_back({Id::kChecksSkipped,
                        Severity::kOk,
                        "These are checked only on Linux.",
                        {"which libraries and symbols torch and the extensions would load",
                         "the driver's kernel module, and GPUs that the driver does not list",
                         "whether nvcc accepts the host compiler"}});
  }
  sort_findings(findings);
  return findings;
}

}  // namespace torch_arch_guard::doctor
