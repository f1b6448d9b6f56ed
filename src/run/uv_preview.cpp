#include "run/uv_preview.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>

#include "host/cmake_project.hpp"
#include "host/process.hpp"
#include "host/strings.hpp"
#include "host/torch_replacement.hpp"
#include "run/variables.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::run {
namespace {

bool is_torch_extension(std::string_view operand) {
  const std::string folder(operand.substr(0, operand.find('[')));
  return !folder.empty() && (contains(read_text(folder + "/setup.py"), "cpp_extension") ||
                             read_cmake_project(folder).requires_torch);
}

bool installs_torch_extension(const UvCommand& uv) {
  Strings operands = uv.arguments;
  if (uv.action == "sync") operands.emplace_back(".");
  for (const std::string& file : uv.values_of({"-r", "--requirement", "--requirements"})) {
    const std::string text = read_text(file);
    for (const std::string_view word : split(text, " \t\r\n")) operands.emplace_back(word);
  }
  return std::any_of(operands.begin(), operands.end(), is_torch_extension);
}

bool may_skip_isolation(const Strings& command) {
  const std::string settings =
      concat({join(command, " "), read_text("pyproject.toml"), read_text("uv.toml")});
  return os::environment("UV_NO_BUILD_ISOLATION") ||
         contains(replaced(lowercase(settings), "_", "-"), "no-build-isolation");
}

}  // namespace

std::string refusal_of_uv_command(const Strings& command) {
  const std::optional<UvCommand> uv = uv_command_in(command);
  if (!uv || !is_one_of(uv->action, {"pip install", "sync"}) || uv->names_torch() ||
      uv->has({"--dry-run", "--check", "--target", "-t", "--prefix"}) ||
      !may_skip_isolation(command) || !installs_torch_extension(*uv)) {
    return "";
  }
  Strings dry_run = uv->with_options(command, {"--dry-run"});
  dry_run.erase(std::remove_if(dry_run.begin(), dry_run.end(),
                               [](const std::string& word) {
                                 return is_one_of(word, {"-q", "-qq", "--quiet"});
                               }),
                dry_run.end());
  const std::optional<os::Finished> done =
      os::run(followed_by({"env", "NO_COLOR=1"}, dry_run), std::chrono::seconds(600));
  // If it fails, so will the command, unless the build's own hooks mend it. They check again.
  if (!done || done->exit_code != 0) return "";
  const std::string_view removed = after(done->output, "\n - torch==");
  const std::optional<TorchReplacement> replacement = replacement_in(done->output, *uv);
  const std::string present(removed.substr(0, removed.find_first_of(" \n")));
  if (!replacement || present.empty() || present == replacement->version) return "";
  return describe_refusal(present, *replacement);
}

}  // namespace torch_arch_guard::run
