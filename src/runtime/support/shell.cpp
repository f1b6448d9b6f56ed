#include "runtime/support/shell.hpp"

#include <algorithm>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

std::string enclosed(std::string_view text, char mark, std::string_view escaped) {
  std::string word(1, mark);
  for (const char& c : text) word += c == mark ? escaped : std::string_view(&c, 1);
  return word += mark;
}

std::string shell_quote(std::string_view text, Shell shell) {
  // PowerShell gives meaning to a comma (it makes an array) and to an at sign (splatting), so on
  // Windows both need quotes.
  const std::string_view harmless = shell == Shell::kPosix ? "/._+-=:,@" : "/._+-=:\\";
  const auto is_plain = [&](char c) {
    return is_alphanumeric(c) || contains(harmless, std::string_view(&c, 1));
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  if (shell == Shell::kPosix) return enclosed(text, '\'', "'\\''");
  // Double quotes work in both cmd and PowerShell, unless PowerShell would expand something inside
  // them.
  const bool expands = text.find_first_of("$`") != std::string_view::npos;
  if (shell == Shell::kPowerShell && expands) return enclosed(text, '\'', "''");
  return enclosed(text, '"', "\"\"");
}

std::string shell_path(std::string path, Shell shell) {
  // cmd reads a forward slash as the start of an option.
  if (shell != Shell::kPosix) std::replace(path.begin(), path.end(), '/', '\\');
  return path;
}

std::string shell_program(const std::string& path, Shell shell) {
  const std::string native = shell_path(path, shell);
  const std::string word = shell_quote(native, shell);
  // PowerShell treats a quoted path as a mere string, unless the call operator & precedes it.
  return shell == Shell::kPowerShell && word != native ? "& " + word : word;
}

std::string with_variable(std::string_view name, std::string_view value, std::string_view command,
                          Shell shell) {
  if (shell == Shell::kPosix) return concat({name, "=", shell_quote(value, shell), " ", command});
  return in_sequence(windows_assignment(name, value, shell), command, shell);
}

std::string in_sequence(std::string_view first, std::string_view second, Shell shell) {
  // Windows PowerShell, the version that ships with Windows, has no && operator.
  return concat({first, shell == Shell::kPowerShell ? "; " : " && ", second});
}

std::string windows_assignment(std::string_view name, std::string_view value, Shell shell) {
  // The quotes enclose the whole assignment, because cmd would keep quotes around the value alone
  // as part of the value.
  if (shell == Shell::kCmd) return concat({"set \"", name, "=", value, "\""});
  return concat({"$env:", name, " = ", enclosed(value, '\'', "''")});
}

std::string windows_lines(std::string_view cmd, std::string_view powershell) {
  if (cmd == powershell) return concat({"\n  ", printable(cmd)});
  return concat({"\n  cmd:         ", printable(cmd), "\n  PowerShell:  ", printable(powershell)});
}

std::string variable_lines(std::string_view name, std::string_view value, Platform platform,
                           std::string_view mark) {
  if (platform == Platform::kLinux)
    return concat({"\n  ", name, "=", mark, printable(value), mark});
  return windows_lines(windows_assignment(name, value, Shell::kCmd),
                       windows_assignment(name, value, Shell::kPowerShell));
}

}  // namespace torch_arch_guard
