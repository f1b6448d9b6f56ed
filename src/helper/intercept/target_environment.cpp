#include "helper/intercept/target_environment.hpp"

#include <algorithm>
#include <optional>

#include "common/pyenv/build_environments.hpp"
#include "common/pyenv/python_environment.hpp"
#include "common/run_session/session.hpp"
#include "helper/configure/isolation.hpp"
#include "helper/intercept/uv.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {

std::string target_python(const std::string& python, const Strings& sites) {
  if (std::none_of(sites.begin(), sites.end(), is_in_build_environment)) return "";
  if (!is_in_build_environment(python)) return python;
  if (contains(python, concat({"/", kUvBuildsDirectory, "/"}))) {
    const std::optional<RunningUv> uv = running_uv();
    return uv ? uv_target_python(*uv, python) : "";
  }
  return os::environment(session::kInstallerVariable).value_or("");
}

std::string importing_python(const std::string& python, const Strings& sites) {
  return is_in_build_environment(python) ? target_python(python, sites) : python;
}

Strings target_sites(const std::string& python, const Strings& sites) {
  if (std::none_of(sites.begin(), sites.end(), is_in_build_environment)) return {};
  std::string cause = "its target environment could not be found";
  if (const std::string target = target_python(python, sites); !target.empty()) {
    const PythonEnvironment found = query_python(target, Variables::kIgnored);
    const bool fits = found.version == query_python(python, Variables::kIgnored).version;
    if (fits && !found.torch.empty()) {
      session::add(
          {session::Kind::kAdapted, "", "gave the isolated build this environment's torch"});
      return found.path;
    }
    cause = printable(target) + (fits ? " has no torch yet" : " is another version of Python");
  }
  // Many builds import torch only to see whether it is installed. So a missing torch does not stop
  // the build, but is recorded as an error that `run` shows only if the build fails.
  const auto has_torch = [](const std::string& site) { return os::exists(site + "/torch"); };
  const bool has_own = std::any_of(sites.begin(), sites.end(), has_torch);
  session::add({has_own ? session::Kind::kNotice : session::Kind::kError, "",
                concat({has_own ? "an isolated build was left to the torch that it asked for"
                                : "an isolated build got no torch",
                        ", as ", cause, ".\nFix: install torch first, and build again."})});
  return {};
}

}  // namespace torch_arch_guard
