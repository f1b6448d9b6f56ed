#include "helper/configure/isolation.hpp"

#include <algorithm>
#include <system_error>

#include "common/pyenv/build_environments.hpp"
#include "common/pyenv/python_environment.hpp"
#include "common/toolchain/torch_settings.hpp"
#include "common/util/paths.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

// Returns whether `directory` is a temporary build environment of pip, uv or `python -m build`. A
// matching name could be a coincidence, so the directory must also have the files that the tool
// creates.
bool is_build_environment(const std::filesystem::path& directory) {
  const std::string path = os::to_text(directory);
  const std::string name = os::to_text(directory.filename());
  const bool is_venv = os::exists(path + "/pyvenv.cfg");
  if (starts_with(name, concat({"pip-", kBuildEnvironment}))) {
    if (os::exists(path + "/site/sitecustomize.py")) return true;
  } else if (!starts_with(name, kBuildEnvironment)) {
    return is_venv && starts_with(name, ".tmp") &&
           os::to_text(directory.parent_path().filename()) == kUvBuildsDirectory;
  }
  // `python -m build` uses mkdtemp(), which adds eight random characters to the name and creates
  // the directory in the system's temporary directory.
  std::error_code ignored;
  return is_venv && after(name, kBuildEnvironment).size() == 8 &&
         equivalent(directory.parent_path(), std::filesystem::temp_directory_path(ignored),
                    ignored);
}

// Returns the version of the torch in the user's own environment, or an empty string if it is
// unknown. pip isolates a build through environment variables, so running its Python with -E shows
// the user's torch. The other tools start a separate Python, from which the user's environment
// cannot be seen.
std::string user_torch_version(const std::string& python) {
  if (is_in_build_environment(python)) return "";
  try {
    const std::string torch = query_python(python, Variables::kIgnored).torch;
    return torch.empty() ? "" : read_libtorch(torch).release.text;
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

bool is_in_build_environment(const std::string& path) {
  for (auto at = os::to_path(path); at.has_relative_path(); at = at.parent_path()) {
    if (is_build_environment(at)) return true;
  }
  return false;
}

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
  const std::string own = printable(user_torch_version(python));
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

}  // namespace torch_arch_guard
