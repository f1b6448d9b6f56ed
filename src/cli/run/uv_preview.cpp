#include "cli/run/uv_preview.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <optional>
#include <string_view>

#include "cli/run/activate_hooks.hpp"
#include "common/pyenv/torch_replacement.hpp"
#include "common/run_session/torch_project.hpp"
#include "common/util/directories.hpp"
#include "common/util/process.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::run {
namespace {

bool installs_torch_extension(const UvCommand& uv) {
  const Strings operands = starts_with(uv.action, "pip") ? uv.requirements(".") : Strings{"."};
  return std::any_of(operands.begin(), operands.end(), [](const std::string& operand) {
    return builds_torch_extension(operand.substr(0, operand.find('[')));
  });
}

// Returns a command that prints what the uv command would install, without installing it.
Strings dry_run_of(const Strings& command, const UvCommand& uv) {
  const auto is_uv = [](const std::string& argument) { return name_of(argument) == "uv"; };
  Strings argv(command.begin(), std::find_if(command.begin(), command.end(), is_uv) + 1);
  const bool is_run = uv.action == "run";  // `uv run` starts by doing a `uv sync --inexact`.
  for (const std::string_view argument :
       split(is_run ? "sync --inexact" : std::string_view(uv.action), " ")) {
    argv.emplace_back(argument);
  }
  argv.emplace_back("--dry-run");
  std::copy_if(
      uv.arguments.begin(), uv.arguments.end(), std::back_inserter(argv),
      [](const std::string& argument) { return !is_one_of(argument, {"-q", "-qq", "--quiet"}); });
  return argv;
}

// Returns whether the command, the environment or the project's settings may turn off build
// isolation.
bool may_skip_isolation(const Strings& command) {
  const std::string settings =
      concat({join(command, " "), read_text("pyproject.toml"), read_text("uv.toml")});
  return os::environment("UV_NO_BUILD_ISOLATION") ||
         contains(replaced(lowercase(settings), "_", "-"), "no-build-isolation");
}

}  // namespace

std::string refusal_of_uv_command(const Strings& command) {
  const std::optional<UvCommand> uv = uv_command_in(command);
  if (!uv || !is_one_of(uv->action, {"pip install", "pip sync", "sync", "run"}) ||
      uv->reads_pipe() || uv->names_torch() ||
      uv->has(
          {"--dry-run", "--check", "--no-sync", "--no-project", "--target", "-t", "--prefix"}) ||
      !may_skip_isolation(command) || !installs_torch_extension(*uv)) {
    return "";
  }
  const std::optional<os::Finished> done = os::run(
      followed_by({"env", "NO_COLOR=1"}, dry_run_of(command, *uv)), std::chrono::seconds(600));
  // If the dry run fails, the real command is allowed to run. It will fail too, unless the hooks of
  // `run` fix the cause during the build, and those hooks repeat this check.
  if (!done || done->exit_code != 0) return "";
  const std::string_view removed = after(done->output, "\n - torch==");
  const std::optional<TorchReplacement> replacement = replacement_in(done->output, *uv);
  const std::string present(removed.substr(0, removed.find_first_of(" \n")));
  if (!replacement || present.empty() || present == replacement->version) return "";
  return describe_refusal(present, *replacement);
}

}  // namespace torch_arch_guard::run
