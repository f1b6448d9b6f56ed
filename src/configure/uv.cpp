#include "configure/uv.hpp"

#include <algorithm>

#include "host/ancestors.hpp"
#include "host/folders.hpp"
#include "host/process.hpp"
#include "host/strings.hpp"

namespace torch_arch_guard {
namespace {

// `uv run` takes a command with options of its own.
Strings::const_iterator end_of_own_words(const Strings& command) {
  const auto end = std::find(command.begin(), command.end(), "--");
  const auto run = std::find(command.begin(), end, "run");
  for (auto word = run == end ? end : run + 1; word != end; ++word) {
    const bool may_be_value = starts_with(word[-1], "-") && !contains(word[-1], "=");
    if (ends_with(*word, ".py") || (!starts_with(*word, "-") && !may_be_value)) return word;
  }
  return end;
}

}  // namespace

Strings uv_question(const Strings& command, const std::string& folder) {
  Strings question = {command[0], "python", "find", "--directory", folder};
  const auto end = end_of_own_words(command);
  for (auto word = command.begin(); word != end; ++word) {
    const std::string option = word->substr(0, word->find('='));
    if (is_one_of(option, {"--python", "-p", "--project"})) {
      const bool is_apart = option == *word && word + 1 != end;
      question.push_back(option == "--project" ? option : "--");
      question.emplace_back(is_apart ? word[1] : after(*word, "="));
      if (option != "--project") return question;
    } else if (option == "--system") {
      question.push_back(option);
    }
  }
  return question;
}

std::string uvs_python() {
  for (const Ancestor& process : ancestors()) {
    const std::string& place = process.folder;
    Strings command = process.command;
    if (name_of(command[0]) != "uv") continue;
    command[0] = real_path(place + "/exe");
    // In the build's own variables, the build's environment is the active one.
    Strings with_its_variables = {"env", "-i"};
    const auto has = [&](const char* word) {
      return std::count(command.cbegin(), end_of_own_words(command), word) > 0;
    };
    if (has("tool")) return "";  // its environment is yet to be made
    for (const std::string& variable : process.variables()) {
      const bool is_ignored =
          starts_with(variable, "VIRTUAL_ENV=") && !has("pip") && !has("--active");
      if (!is_ignored) with_its_variables.push_back(variable);
    }
    const auto answer =
        os::run(followed_by(with_its_variables, uv_question(command, real_path(place + "/cwd"))));
    if (!answer || answer->exit_code != 0) return "";
    const std::vector<std::string_view> lines = split(answer->output, "\n");
    return lines.empty() ? "" : std::string(lines.back());  // warnings come first
  }
  return "";
}

}  // namespace torch_arch_guard
