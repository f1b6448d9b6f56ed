#include "runtime/support/shell.hpp"

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

std::string enclosed(std::string_view text, char mark, std::string_view escaped) {
  std::string word(1, mark);
  for (const char& c : text) word += c == mark ? escaped : std::string_view(&c, 1);
  return word += mark;
}

std::string windows_assignment(std::string_view name, std::string_view value, Shell shell) {
  // cmd would keep quotes around the value alone as a part of it.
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
