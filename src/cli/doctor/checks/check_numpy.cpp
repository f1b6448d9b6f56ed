// This check reports NumPy 2 beside a torch that was built for NumPy 1.

#include <optional>
#include <string>

#include "cli/advice/torch_builds.hpp"
#include "cli/doctor/checks/checks.hpp"

namespace torch_arch_guard::doctor {

void check_numpy(const Environment& env, Findings& findings) {
  const std::string numpy = env.python.installed.version_of("numpy");
  const std::optional<Version> torch = env.torch ? env.torch->release.version() : std::nullopt;
  if (!torch || !needs_numpy1(*torch, is_jetpack_wheel(*env.torch))) return;
  if (parse_version(numpy).value_or(Version{}).major < 2) return;
  findings.push_back({Id::kNumpy,
                      Severity::kError,
                      concat({"torch ", printable(env.torch->release.text),
                              " was built for NumPy 1, so it cannot exchange arrays with NumPy ",
                              printable(numpy), "."}),
                      {},
                      "Go back to NumPy 1:" + requirement_lines(env, kNumpy1Pin)});
}

}  // namespace torch_arch_guard::doctor
