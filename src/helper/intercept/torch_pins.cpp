// This file finds out whether an installer is about to replace torch. pip is a Python program, so a
// hook in it announces what it will install. uv offers no such hook, so it is asked for a dry run
// of the same installation.

#include "helper/intercept/torch_pins.hpp"

#include <chrono>
#include <filesystem>
#include <fstream>
#include <ios>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "common/pyenv/python_environment.hpp"
#include "common/pyenv/torch_replacement.hpp"
#include "common/run_session/session.hpp"
#include "common/util/directories.hpp"
#include "common/util/paths.hpp"
#include "common/util/strings.hpp"
#include "helper/intercept/target_environment.hpp"
#include "helper/intercept/uv.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

namespace fs = std::filesystem;

// Creates in `directory` a second Python environment that links to the packages of the real one.
// The dry run needs it, because uv keeps the real environment locked until the build ends.
void make_mirror_environment(const PythonEnvironment& python, const std::string& directory) {
  std::error_code ignored;
  fs::create_directories(os::to_path(directory + "/bin"), ignored);
  for (const char* name : {"/lib", "/pyvenv.cfg"}) {
    if (!os::exists(python.prefix + name)) continue;
    fs::create_symlink(os::to_path(python.prefix + name), os::to_path(directory + name), ignored);
  }
  fs::create_symlink(os::to_path(real_path(python.executable)),
                     os::to_path(directory + "/bin/python"), ignored);
}

// Returns the arguments of uv's command that are among `flags`, which take no value, or among
// `options`, which do.
Strings copy_uv_options(const UvCommand& command, Pieces flags, Pieces options) {
  Strings arguments;
  for (const std::string_view flag : flags) {
    if (command.has({flag})) arguments.emplace_back(flag);
  }
  for (const std::string_view option : options) {
    for (const std::string& value : command.values_of({option})) {
      // An option that names a pipe, as `-c <(...)` does, is dropped because uv has already read
      // it.
      if (!names_pipe(value)) arguments.insert(arguments.end(), {std::string(option), value});
    }
  }
  return arguments;
}

// Returns the requirements for the dry run: the project's dependencies, the dependencies of the
// extras that the command selects, and the command's other requirements that are not paths.
// `announced` is the value of session::kRequirementsVariable.
Strings requirements_of(const RunningUv& uv, std::string_view announced) {
  const std::string arguments = join(uv.command.arguments, "\n");
  const Strings named_extras = uv.command.values_of({"--extra"});
  Strings requirements;
  for (const std::string_view line : split(announced, "\n")) {
    const std::string extra(line.substr(0, line.find('|')));
    bool is_wanted = extra.empty() || uv.command.has({"--all-extras"});
    for (const char* before : {"[", ","}) {
      for (const char* end : {"]", ","}) is_wanted |= contains(arguments, before + extra + end);
    }
    for (const std::string& named : named_extras) is_wanted |= named == extra;
    if (is_wanted) requirements.emplace_back(after(line, "|"));
  }
  for (const std::string& line : uv.command.requirements(uv.directory())) {
    if (is_alphanumeric(line[0]) && !contains(line, "/")) requirements.push_back(line);
  }
  return requirements;
}

// Runs a uv command with --dry-run, and returns its output, or nothing if the command fails.
std::optional<std::string> dry_run(const RunningUv& uv, const Strings& arguments,
                                   const Strings& variables = {}) {
  const std::optional<os::Finished> done =
      uv.run(followed_by(arguments, {"--dry-run", "--color", "never"}), variables);
  if (!done || done->exit_code != 0) return std::nullopt;
  return done->output;
}

// Returns the output of a dry run of `uv pip install`, with the index options of the real command.
std::string dry_run_pip(const RunningUv& uv, const PythonEnvironment& python,
                        const std::string& mirror, const Strings& requirements) {
  const bool has_no_deps = uv.command.has({"--no-deps"}) || uv.command.action == "pip sync";
  Strings arguments = {"pip",      "install", "--no-build", "--python", python.executable,
                       "--prefix", mirror};
  arguments = followed_by(
      arguments, copy_uv_options(uv.command,
                                 {"--no-index", "--offline", "--no-cache", "--no-config",
                                  "--upgrade", "-U", "--reinstall", "--force-reinstall", "--pre",
                                  "--native-tls", "--system-certs"},
                                 {"--index",
                                  "--index-url",
                                  "-i",
                                  "--extra-index-url",
                                  "--default-index",
                                  "--find-links",
                                  "-f",
                                  "--constraint",
                                  "--constraints",
                                  "-c",
                                  "--override",
                                  "--overrides",
                                  "--excludes",
                                  "--cache-dir",
                                  "--config-file",
                                  "--resolution",
                                  "--index-strategy",
                                  "--prerelease",
                                  "--exclude-newer",
                                  "--torch-backend",
                                  "--keyring-provider",
                                  "--allow-insecure-host"}));
  if (has_no_deps) arguments.emplace_back("--no-deps");
  if (requirements.empty()) return "";
  if (const auto all = dry_run(uv, followed_by(arguments, requirements))) return *all;
  // The dry run fails if some requirement has no wheel, since resolving it would need a build. The
  // others can still be resolved one at a time.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  std::string plans;
  for (const std::string& requirement : requirements) {
    if (!is_for_torch(requirement) && std::chrono::steady_clock::now() > deadline) continue;
    plans += dry_run(uv, followed_by(arguments, {requirement})).value_or("");
  }
  return plans;
}

// Returns the output of a dry run of `uv sync`. It can use --frozen, because uv has already written
// the lock file when it builds a wheel.
std::string dry_run_sync(const RunningUv& uv, const std::string& mirror) {
  Strings arguments = followed_by(
      {"sync", "--frozen"},
      copy_uv_options(uv.command,
                      {"--inexact", "--all-extras", "--all-groups", "--all-packages", "--no-dev",
                       "--no-default-groups", "--no-config"},
                      {"--project", "--package", "--extra", "--no-extra", "--group", "--no-group",
                       "--only-group", "--no-install-package", "--cache-dir", "--config-file"}));
  if (uv.command.action != "sync" && !uv.command.has({"--exact"}))
    arguments.emplace_back("--inexact");
  return dry_run(uv, arguments, {"UV_PROJECT_ENVIRONMENT=" + mirror}).value_or("");
}

// Returns uv's list of the packages that it is going to install and remove. The result is empty if
// that is unknown or irrelevant, as when the user's command names torch itself.
std::string planned_uv_changes(const RunningUv& uv, const Caller& caller,
                               std::string_view announced) {
  const std::string& action = uv.command.action;
  const bool is_pip = is_one_of(action, {"pip install", "pip sync"});
  if (!is_pip && !is_one_of(action, {"sync", "add", "run"})) return "";
  if (uv.command.names_torch() || uv.command.has({"--target", "-t", "--prefix"})) return "";
  // The result is cached in the session, because each module of a project asks the same question.
  const std::string mirror =
      concat({session::directory(), "/uv-", digest(concat({uv.process.directory, announced}))});
  if (os::exists(mirror + "/plan")) return read_text(mirror + "/plan");
  const std::string target = importing_python(caller.python, caller.sites);
  if (target.empty()) return "";
  const PythonEnvironment python = query_python(target, Variables::kIgnored);
  if (real_path(python.torch) != real_path(caller.torch)) return "";
  make_mirror_environment(python, mirror);
  const bool ignores_project = uv.command.has({"--no-deps"}) || action == "pip sync";
  const std::string plan =
      is_pip
          ? dry_run_pip(uv, python, mirror, requirements_of(uv, ignores_project ? "" : announced))
          : dry_run_sync(uv, mirror);
  std::ofstream(os::to_path(mirror + "/plan"), std::ios::binary) << plan;
  return plan;
}

std::optional<TorchReplacement> replacement_by_uv(const Caller& caller, bool is_for_metadata) {
  const std::optional<std::string> announced = os::environment(session::kRequirementsVariable);
  const std::optional<RunningUv> uv = announced ? running_uv() : std::nullopt;
  if (!announced || !uv) return std::nullopt;
  // While `uv sync` and the other project commands collect metadata, there is no lock file yet for
  // the dry run to read.
  if (is_for_metadata && !starts_with(uv->command.action, "pip")) return std::nullopt;
  return replacement_in(planned_uv_changes(*uv, caller, *announced), uv->command);
}

}  // namespace

void require_torch_to_stay(const Caller& caller, bool is_for_metadata) {
  if (session::directory().empty()) return;
  std::optional<TorchReplacement> replacement = replacement_by_uv(caller, is_for_metadata);
  if (const auto by_pip = os::environment(session::kReplacementVariable)) {
    replacement = {by_pip->substr(0, by_pip->find(' ')), std::string(after(*by_pip, " "))};
  }
  if (!replacement) return;
  const std::string refusal = refuse_replacement(caller.torch, *replacement);
  if (!refusal.empty()) fail({refusal});
}

}  // namespace torch_arch_guard
