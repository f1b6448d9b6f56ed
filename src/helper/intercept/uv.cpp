#include "helper/intercept/uv.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include "common/pyenv/packaging_tools.hpp"
#include "common/pyenv/python.hpp"
#include "common/util/directories.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

// Returns the value of an environment variable in the uv process, or an empty string.
std::string uv_variable(const RunningUv& uv, std::string_view name) {
  for (const std::string& line : uv.process.variables()) {
    if (starts_with(line, concat({name, "="}))) return line.substr(name.size() + 1);
  }
  return "";
}

std::string python_in(const std::string& environment) {
  const std::string python = environment + "/bin/python";
  return os::is_program(python) ? python : "";
}

Strings open_files(const RunningUv& uv) {
  Strings files = entries_of(uv.process.directory + "/fd");
  for (std::string& file : files) file = real_path(file);
  return files;
}

// Returns the virtual environment that uv is changing, or an empty string. uv keeps a lock file
// open in that environment, which identifies it whichever option, variable or file selected it.
std::string locked_environment(const RunningUv& uv) {
  for (const std::string& file : open_files(uv)) {
    if (name_of(file) == ".lock" && os::exists(directory_of(file) + "/pyvenv.cfg")) {
      return directory_of(file);
    }
  }
  return "";
}

// Returns whether uv is changing an environment that is not a virtual one. The lock file for such
// an environment is uv-<hash>.lock in the temporary directory.
bool has_locked_base_environment(const RunningUv& uv) {
  const Strings files = open_files(uv);
  return std::any_of(files.begin(), files.end(), [](const std::string& file) {
    const std::string name = name_of(file);
    return starts_with(name, "uv-") && ends_with(name, ".lock") && !contains(name, "setuptools");
  });
}

// Returns the base interpreter from which the virtual environment of `python` was created.
std::string base_python_of(const std::string& python) {
  constexpr const char* kScript = R"(
sys.stdout.buffer.write(b"\0base:" + sys.base_prefix.encode("utf-8", "surrogateescape") +
                        b"/bin/python%d.%d\0" % sys.version_info[:2]))";
  for (std::string_view item : run_python_script(python, kScript, {}, Variables::kIgnored)) {
    if (take_prefix(item, "base:")) return std::string(item);
  }
  return "";
}

// Returns the environment of the uv project, found by the same rules that uv uses. No lock file
// shows it yet, because `uv sync` builds a project's metadata before it locks the environment.
std::string uv_project_environment(const RunningUv& uv) {
  if (uv.command.has({"--no-project", "--script"})) return "";
  const std::string active = uv_variable(uv, "VIRTUAL_ENV");
  if (uv.command.has({"--active"}) && !active.empty()) return resolved(active, uv.directory());
  std::string start = uv.command.value_of({"--project"});
  if (start.empty()) start = uv_variable(uv, "UV_PROJECT");
  std::string root;
  for (std::string directory = real_path(resolved(start, uv.directory())); directory.size() > 1;
       directory = directory_of(directory)) {
    const std::string file = directory + "/pyproject.toml";
    const bool is_workspace = contains(read_text(file), "[tool.uv.workspace]");
    if (is_workspace || (root.empty() && os::exists(file))) root = directory;
    if (is_workspace) break;
  }
  const std::string named = uv_variable(uv, "UV_PROJECT_ENVIRONMENT");
  return root.empty() ? "" : resolved(named.empty() ? ".venv" : named, root);
}

// Returns the Python that `uv python find` chooses. This is for commands that lock no environment,
// such as `uv build` and `uv pip install --target`. Like those commands, it ignores a
// .python-version file.
std::string find_python_with_uv(const RunningUv& uv) {
  Strings arguments = {"python", "find", "--no-project", "--no-config"};
  if (uv.command.has({"--system"})) arguments.emplace_back("--system");
  std::string request = uv.command.value_of({"--python", "-p"});
  if (request.empty()) request = uv_variable(uv, "UV_PYTHON");
  if (!request.empty()) arguments.insert(arguments.end(), {"--", request});
  const std::optional<os::Finished> answer = uv.run(arguments);
  if (!answer || answer->exit_code != 0) return "";
  const std::vector<std::string_view> lines = split(answer->output, "\n");
  // The path is on the last line, after any warnings.
  return lines.empty() ? "" : resolved(std::string(lines.back()), uv.directory());
}

}  // namespace

// uv changes its working directory for --directory, so that option needs no handling here.
std::string RunningUv::directory() const { return real_path(process.directory + "/cwd"); }

std::optional<os::Finished> RunningUv::run(const Strings& arguments,
                                           const Strings& extra_variables) const {
  // The command gets uv's own environment variables, because this process's variables would make
  // the temporary build environment the active one.
  Strings argv = followed_by(followed_by({"env", "-i"}, process.variables()), extra_variables);
  argv.insert(argv.end(), {real_path(process.directory + "/exe"), "--directory", directory()});
  return os::run(followed_by(argv, arguments));
}

std::optional<RunningUv> running_uv() {
  for (const Ancestor& process : ancestors()) {
    if (const auto command = parse_uv_command(process.command)) return RunningUv{process, *command};
    if (is_installer(process.command)) break;
  }
  return std::nullopt;
}

std::string uv_target_python(const RunningUv& uv, const std::string& build_python) {
  if (const std::string locked = locked_environment(uv); !locked.empty()) return python_in(locked);
  const std::string& action = uv.command.action;
  // `uv tool` has not created its environment yet.
  if (starts_with(action, "tool")) return "";
  if (starts_with(action, "pip") && has_locked_base_environment(uv))
    return base_python_of(build_python);
  if (!starts_with(action, "pip") && action != "build") {
    const std::string environment = uv_project_environment(uv);
    if (!environment.empty()) return python_in(environment);
  }
  return find_python_with_uv(uv);
}

}  // namespace torch_arch_guard
