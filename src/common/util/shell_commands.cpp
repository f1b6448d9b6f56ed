#include "common/util/shell_commands.hpp"

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

std::string set_variable(std::string_view name, std::string_view value, Shell shell) {
  if (shell != Shell::kPosix) return windows_assignment(name, value, shell);
  return concat({"export ", name, "=", shell_quote(value, shell)});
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

std::string after_deleting(std::string_view directory, std::string_view command, Shell shell) {
  const std::string word = shell_quote(directory, shell);
  if (shell == Shell::kCmd) return concat({"rmdir /s /q ", word, " 2>nul & ", command});
  const char* remove =
      shell == Shell::kPosix ? "rm -rf " : "Remove-Item -Recurse -Force -ErrorAction Ignore ";
  return in_sequence(remove + word, command, shell);
}

std::string command_lines(const std::function<std::string(Shell)>& format_command,
                          Platform platform) {
  if (platform == Platform::kLinux) return "\n  " + printable(format_command(Shell::kPosix));
  return windows_lines(format_command(Shell::kCmd), format_command(Shell::kPowerShell));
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
