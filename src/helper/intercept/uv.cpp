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

std::string variable_of(const RunningUv& uv, std::string_view name) {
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

// While uv changes a virtual environment, it keeps a lock file in it open. That is exact, whichever
// option, variable or file chose the environment.
std::string locked_environment(const RunningUv& uv) {
  for (const std::string& file : open_files(uv)) {
    if (name_of(file) == ".lock" && os::exists(directory_of(file) + "/pyvenv.cfg")) {
      return directory_of(file);
    }
  }
  return "";
}

// For any other environment, that file is in the temporary directory, as uv-<hash>.lock.
bool has_locked_base_environment(const RunningUv& uv) {
  const Strings files = open_files(uv);
  return std::any_of(files.begin(), files.end(), [](const std::string& file) {
    const std::string name = name_of(file);
    return starts_with(name, "uv-") && ends_with(name, ".lock") && !contains(name, "setuptools");
  });
}

std::string base_of(const std::string& python) {
  constexpr const char* kScript = R"(
sys.stdout.buffer.write(b"\0base:" + sys.base_prefix.encode("utf-8", "surrogateescape") +
                        b"/bin/python%d.%d\0" % sys.version_info[:2]))";
  for (std::string_view item : ask_python(python, kScript, {}, Variables::kIgnored)) {
    if (take_prefix(item, "base:")) return std::string(item);
  }
  return "";
}

// `uv sync` builds a project's metadata before it locks the environment.
std::string projects_environment(const RunningUv& uv) {
  if (uv.command.has({"--no-project", "--script"})) return "";
  const std::string active = variable_of(uv, "VIRTUAL_ENV");
  if (uv.command.has({"--active"}) && !active.empty()) return resolved(active, uv.directory());
  std::string start = uv.command.value_of({"--project"});
  if (start.empty()) start = variable_of(uv, "UV_PROJECT");
  std::string root;
  for (std::string directory = real_path(resolved(start, uv.directory())); directory.size() > 1;
       directory = directory_of(directory)) {
    const std::string file = directory + "/pyproject.toml";
    const bool is_workspace = contains(read_text(file), "[tool.uv.workspace]");
    if (is_workspace || (root.empty() && os::exists(file))) root = directory;
    if (is_workspace) break;
  }
  const std::string named = variable_of(uv, "UV_PROJECT_ENVIRONMENT");
  return root.empty() ? "" : resolved(named.empty() ? ".venv" : named, root);
}

// This is for a command that locks no environment, such as `uv build`, or `uv pip install
// --target`. Like those, it ignores a .python-version file.
std::string found_python(const RunningUv& uv) {
  Strings question = {"python", "find", "--no-project", "--no-config"};
  if (uv.command.has({"--system"})) question.emplace_back("--system");
  std::string request = uv.command.value_of({"--python", "-p"});
  if (request.empty()) request = variable_of(uv, "UV_PYTHON");
  if (!request.empty()) question.insert(question.end(), {"--", request});
  const std::optional<os::Finished> answer = uv.run(question);
  if (!answer || answer->exit_code != 0) return "";
  const std::vector<std::string_view> lines = split(answer->output, "\n");
  return lines.empty() ? ""
                       : resolved(std::string(lines.back()), uv.directory());  // after warnings
}

}  // namespace

// uv itself moves to the directory of --directory.
std::string RunningUv::directory() const { return real_path(process.directory + "/cwd"); }

std::optional<os::Finished> RunningUv::run(const Strings& arguments, const Strings& more) const {
  // In the build's own variables, the build's environment is the active one.
  Strings words = followed_by(followed_by({"env", "-i"}, process.variables()), more);
  words.insert(words.end(), {real_path(process.directory + "/exe"), "--directory", directory()});
  return os::run(followed_by(words, arguments));
}

std::optional<RunningUv> running_uv() {
  for (const Ancestor& process : ancestors()) {
    if (const auto command = parse_uv_command(process.command)) return RunningUv{process, *command};
    if (is_installer(process.command)) break;
  }
  return std::nullopt;
}

std::string python_of(const RunningUv& uv, const std::string& build_python) {
  if (const std::string locked = locked_environment(uv); !locked.empty()) return python_in(locked);
  const std::string& action = uv.command.action;
  if (starts_with(action, "tool")) return "";  // its environment is yet to be made
  if (starts_with(action, "pip") && has_locked_base_environment(uv)) return base_of(build_python);
  if (!starts_with(action, "pip") && action != "build") {
    const std::string environment = projects_environment(uv);
    if (!environment.empty()) return python_in(environment);
  }
  return found_python(uv);
}

}  // namespace torch_arch_guard
