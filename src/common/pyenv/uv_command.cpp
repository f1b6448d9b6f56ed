#include "common/pyenv/uv_command.hpp"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "common/util/directories.hpp"
#include "common/util/paths.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard {
namespace {

bool is_global_option_with_value(std::string_view argument) {
  return is_one_of(argument, {"--directory", "--project", "--cache-dir", "--config-file", "--color",
                              "--allow-insecure-host"});
}

// Returns whether an option takes the next argument as its value. An unknown option is assumed to.
bool takes_value(const std::string& argument) {
  const bool is_negation = starts_with(argument, "--no-") && !ends_with(argument, "-package") &&
                           !is_one_of(argument, {"--no-binary", "--no-extra", "--no-group"});
  return starts_with(argument, "-") && !contains(argument, "=") && !is_negation &&
         !is_one_of(argument, {"-e", "--editable", "-q", "-v", "-n", "-U", "--quiet", "--upgrade",
                               "--reinstall", "--force-reinstall", "--offline", "--system",
                               "--frozen", "--locked", "--active", "--"});
}

// Returns whether `argument` starts the command that `uv run` runs. The options after that point
// belong to that command, and not to uv.
bool starts_users_command(const std::string& previous, const std::string& argument) {
  return ends_with(argument, ".py") || (!starts_with(argument, "-") && !takes_value(previous));
}

void add_lines_of(const std::string& file, const std::string& directory, int depth,
                  Strings& lines) {
  constexpr int kDeepest = 5;
  const std::string path = resolved(file, directory);
  const std::string text = read_text(path);
  for (std::string_view line : split(text, "\r\n")) {
    line = trim(line.substr(0, line.find_first_of("#\\")));
    if (take_prefix(line, "--requirement") || take_prefix(line, "-r")) {
      const std::string inner(trim(line, " ="));
      if (depth < kDeepest) add_lines_of(inner, directory_of(path), depth + 1, lines);
    } else if (take_prefix(line, "-e ") || (!line.empty() && line[0] != '-')) {
      lines.emplace_back(trim(line));
    }
  }
}

}  // namespace

bool is_for_torch(std::string_view requirement) {
  return lowercase(requirement.substr(0, requirement.find_first_of(" <>=!~;[(@"))) == "torch";
}

bool UvCommand::names_torch() const {
  return std::any_of(arguments.begin(), arguments.end(), [](const std::string& argument) {
    const bool is_wheel = starts_with(name_of(argument), "torch-") && ends_with(argument, ".whl");
    return is_for_torch(argument) || is_wheel || ends_with(argument, "-package=torch");
  });
}

bool names_pipe(const std::string& argument) {
  std::error_code ignored;
  const std::string path = argument.substr(argument.find('=') + 1);
  return path == "-" || contains(argument, "/dev/fd/") || contains(argument, "/dev/stdin") ||
         contains(argument, "/proc/self/") || std::filesystem::is_fifo(os::to_path(path), ignored);
}

bool UvCommand::reads_pipe() const {
  return std::any_of(arguments.begin(), arguments.end(), names_pipe);
}

Strings UvCommand::requirements(const std::string& directory) const {
  Strings lines;
  Strings files = values_of({"-r", "--requirement", "--requirements"});
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (starts_with(arguments[i], "-") || (i > 0 && takes_value(arguments[i - 1]))) continue;
    (action == "pip sync" ? files : lines).push_back(arguments[i]);
  }
  for (const std::string& file : files) add_lines_of(file, directory, 0, lines);
  return lines;
}

Strings UvCommand::with_options(Strings argv, const Strings& options) const {
  argv.insert(argv.begin() + static_cast<std::ptrdiff_t>(after_action), options.begin(),
              options.end());
  return argv;
}

bool UvCommand::has(Pieces options) const {
  return std::any_of(arguments.begin(), arguments.end(), [&](const std::string& argument) {
    return is_one_of(argument.substr(0, argument.find('=')), options);
  });
}

Strings UvCommand::values_of(Pieces options) const {
  Strings values;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    for (const std::string_view option : options) {
      std::string_view rest = arguments[i];
      if (!take_prefix(rest, option)) continue;
      if (rest.empty() && i + 1 < arguments.size()) {
        values.push_back(arguments[i + 1]);
      } else if (take_prefix(rest, "=") || (option.size() == 2 && !rest.empty())) {
        values.emplace_back(rest);
      }
    }
  }
  return values;
}

std::string UvCommand::value_of(Pieces options) const {
  const Strings values = values_of(options);
  return values.empty() ? "" : values.back();
}

std::optional<UvCommand> parse_uv_command(const Strings& argv, std::size_t start) {
  if (start >= argv.size() || name_of(argv[start]) != "uv") return std::nullopt;
  UvCommand command;
  for (std::size_t i = start + 1; i < argv.size(); ++i) {
    const std::string& argument = argv[i];
    const bool is_operand =
        !starts_with(argument, "-") && !is_global_option_with_value(argv[i - 1]);
    if (is_operand && is_one_of(command.action, {"", "pip", "tool"})) {
      append(command.action, {command.action.empty() ? "" : " ", argument});
      command.after_action = i + 1;
    } else if (command.action == "run" &&
               (argument == "--" || starts_users_command(argv[i - 1], argument))) {
      break;
    } else {
      command.arguments.push_back(argument);
    }
  }
  return command;
}

}  // namespace torch_arch_guard
