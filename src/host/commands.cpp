#include "host/commands.hpp"

#include <algorithm>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

std::string shell_word(std::string_view text, Shell shell) {
  // To PowerShell a comma makes an array, and an at sign spreads one.
  const std::string_view harmless = shell == Shell::kPosix ? "/._+-=:,@" : "/._+-=:\\";
  const auto is_plain = [&](char c) {
    return is_alphanumeric(c) || contains(harmless, std::string_view(&c, 1));
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  if (shell == Shell::kPosix) return enclosed(text, '\'', "'\\''");
  // Double quotes suit both shells, unless PowerShell would expand something between them.
  const bool expands = text.find_first_of("$`") != std::string_view::npos;
  if (shell == Shell::kPowerShell && expands) return enclosed(text, '\'', "''");
  return enclosed(text, '"', "\"\"");
}

std::string shell_path(std::string path, Shell shell) {
  // cmd takes a forward slash for the start of an option.
  if (shell != Shell::kPosix) std::replace(path.begin(), path.end(), '/', '\\');
  return path;
}

std::string shell_program(const std::string& path, Shell shell) {
  const std::string native = shell_path(path, shell);
  const std::string word = shell_word(native, shell);
  // To PowerShell a quoted first word is only a string.
  return shell == Shell::kPowerShell && word != native ? "& " + word : word;
}

std::string set_variable(std::string_view name, std::string_view value, Shell shell) {
  if (shell != Shell::kPosix) return windows_assignment(name, value, shell);
  return concat({"export ", name, "=", shell_word(value, shell)});
}

std::string unset_variable(std::string_view name, Shell shell) {
  if (shell == Shell::kCmd) return windows_assignment(name, "", shell);
  return concat({shell == Shell::kPosix ? "unset " : "Remove-Item Env:", name});
}

std::string prepend_bin_to_path(std::string_view name, Shell shell) {
  if (shell == Shell::kPosix) return concat({"export PATH=\"$", name, "/bin:$PATH\""});
  if (shell == Shell::kCmd) return concat({"set \"PATH=%", name, "%\\bin;%PATH%\""});
  return concat({"$env:PATH = \"$env:", name, "\\bin;$env:PATH\""});
}

std::string with_variable(std::string_view name, std::string_view value, std::string_view command,
                          Shell shell) {
  if (shell == Shell::kPosix) return concat({name, "=", shell_word(value, shell), " ", command});
  return in_sequence(windows_assignment(name, value, shell), command, shell);
}

std::string in_sequence(std::string_view first, std::string_view second, Shell shell) {
  // The PowerShell that comes with Windows has no &&.
  return concat({first, shell == Shell::kPowerShell ? "; " : " && ", second});
}

std::string after_deleting(std::string_view folder, std::string_view command, Shell shell) {
  const std::string word = shell_word(folder, shell);
  if (shell == Shell::kCmd) return concat({"rmdir /s /q ", word, " 2>nul & ", command});
  const char* remove =
      shell == Shell::kPosix ? "rm -rf " : "Remove-Item -Recurse -Force -ErrorAction Ignore ";
  return in_sequence(remove + word, command, shell);
}

std::string command_lines(const std::function<std::string(Shell)>& spell, Platform platform) {
  if (platform == Platform::kLinux) return "\n  " + printable(spell(Shell::kPosix));
  return windows_lines(spell(Shell::kCmd), spell(Shell::kPowerShell));
}

std::string command_line(Pieces pieces) { return "\n  " + printable(concat(pieces)); }

std::string program_lines(const std::string& path, std::string_view arguments) {
  return command_lines(
      [&](Shell shell) { return concat({shell_program(path, shell), " ", arguments}); });
}

std::string set_lines(std::string_view name, std::string_view value, Platform platform) {
  return command_lines([&](Shell shell) { return set_variable(name, value, shell); }, platform);
}

std::string unset_lines(std::string_view name) {
  return command_lines([&](Shell shell) { return unset_variable(name, shell); });
}

}  // namespace torch_arch_guard
