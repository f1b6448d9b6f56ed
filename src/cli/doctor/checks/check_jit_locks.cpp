// This check reports lock files that interrupted JIT builds left behind.

#include "cli/doctor/checks/checks.hpp"
#include "common/util/directories.hpp"
#include "common/util/shell_commands.hpp"

namespace torch_arch_guard::doctor {

void check_jit_locks(const Environment& env, Findings& findings) {
  constexpr long long kLongestCompileMinutes = 120;
  for (const JitLock& lock : env.jit_locks) {
    Finding& finding = findings.emplace_back(Finding{
        Id::kJitLock,
        Severity::kWarning,
        concat({"A just-in-time build of ", printable(name_of(directory_of(lock.path))),
                " left its lock file behind, and every later load waits for it."}),
        {lock.path,
         concat({"nothing has been written there for ", decimal(lock.idle_minutes), " minutes"})},
        "Unless it is still being built:" + command_line({"rm ", shell_quote(lock.path)})});
    finding.is_tentative = lock.idle_minutes < kLongestCompileMinutes;
  }
}

}  // namespace torch_arch_guard::doctor
