#include "helper/configure/isolation.hpp"

#include <algorithm>
#include <optional>
#include <system_error>

#include "common/pyenv/build_environments.hpp"
#include "common/pyenv/python_environment.hpp"
#include "common/run_session/session.hpp"
#include "common/toolchain/torch_settings.hpp"
#include "common/util/paths.hpp"
#include "helper/configure/uv.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

// A name alone proves nothing, so each tool's directory must also hold what that tool puts there.
bool is_build_environment(const std::filesystem::path& directory) {
  const std::string path = os::to_text(directory);
  const std::string name = os::to_text(directory.filename());
  const bool is_venv = os::exists(path + "/pyvenv.cfg");
  if (starts_with(name, concat({"pip-", kBuildEnvironment}))) {
    if (os::exists(path + "/site/sitecustomize.py")) return true;
  } else if (!starts_with(name, kBuildEnvironment)) {
    return is_venv && starts_with(name, ".tmp") &&
           os::to_text(directory.parent_path().filename()) == kUvsBuilds;
  }
  // Python's mkdtemp() adds eight characters to the name, in the directory for temporary files.
  std::error_code ignored;
  return is_venv && after(name, kBuildEnvironment).size() == 8 &&
         equivalent(directory.parent_path(), std::filesystem::temp_directory_path(ignored),
                    ignored);
}

bool is_in_build_environment(const std::string& path) {
  for (auto at = os::to_path(path); at.has_relative_path(); at = at.parent_path()) {
    if (is_build_environment(at)) return true;
  }
  return false;
}

// pip isolates the user's own Python through environment variables, which -E ignores. The other
// tools start a Python of their own, from which the user's cannot be seen.
std::string users_torch_version(const std::string& python) {
  if (is_in_build_environment(python)) return "";
  try {
    const std::string torch = query_python(python, Variables::kIgnored).torch;
    return torch.empty() ? "" : read_libtorch(torch).release.text;
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

Isolation examine_isolation(const std::string& python, const Strings& sites,
                            const std::string& root) {
  constexpr std::string_view kFix =
      "install the project's [build-system] requirements yourself, then pass\n"
      "  --no-build-isolation   (to pip or uv; --no-isolation to python -m build)";
  if (std::none_of(sites.begin(), sites.end(), is_in_build_environment)) return {};
  if (!root.empty() && !is_in_build_environment(root)) {
    return {concat({"this build is isolated, but uses your torch ",
                    printable(read_libtorch(root).release.text), " in ", printable(root)})};
  }
  const std::string own = printable(users_torch_version(python));
  if (root.empty() && own.empty()) {
    return {concat({"build isolation gives this build no torch.\nFix: install torch, and ", kFix})};
  }
  if (root.empty()) {
    return {concat({"build isolation hides your torch ", own, " from this build.\nFix: ", kFix})};
  }
  const std::string supplied = printable(read_libtorch(root).release.text);
  if (supplied == own) return {};
  return {concat({"build isolation supplied torch ", supplied,
                  own.empty() ? "" : ", but you have torch ", own,
                  ". The module will be built for ", supplied,
                  ", and may not import with another.\nFix: to build for your own torch, ", kFix}),
          !own.empty()};
}

std::string target_python(const std::string& python, const Strings& sites) {
  if (std::none_of(sites.begin(), sites.end(), is_in_build_environment)) return "";
  if (!is_in_build_environment(python)) return python;
  if (contains(python, concat({"/", kUvsBuilds, "/"}))) {
    const std::optional<RunningUv> uv = running_uv();
    return uv ? python_of(*uv, python) : "";
  }
  return os::environment(session::kInstallerVariable).value_or("");
}

std::string importing_python(const std::string& python, const Strings& sites) {
  return is_in_build_environment(python) ? target_python(python, sites) : python;
}

Strings target_sites(const std::string& python, const Strings& sites) {
  if (std::none_of(sites.begin(), sites.end(), is_in_build_environment)) return {};
  std::string cause = "nothing tells which environment it is for";
  if (const std::string target = target_python(python, sites); !target.empty()) {
    const PythonEnvironment found = query_python(target, Variables::kIgnored);
    const bool fits = found.version == query_python(python, Variables::kIgnored).version;
    if (fits && !found.torch.empty()) return found.path;
    cause = printable(target) + (fits ? " has no torch yet" : " is another version of Python");
  }
  // Many a build only tries to import torch, so a missing one matters only if the build fails.
  const auto has_torch = [](const std::string& site) { return os::exists(site + "/torch"); };
  const bool has_own = std::any_of(sites.begin(), sites.end(), has_torch);
  session::add({has_own ? session::Kind::kNotice : session::Kind::kError, "",
                concat({has_own ? "an isolated build was left to the torch that it asked for"
                                : "an isolated build got no torch",
                        ", as ", cause, ".\nFix: install torch first, and build again."})});
  return {};
}

}  // namespace torch_arch_guard
