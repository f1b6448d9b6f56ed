// These tests cover formatting commands for POSIX shells, cmd and PowerShell.
#include "common/util/shell_commands.hpp"

#include "builders.hpp"

namespace torch_arch_guard {
namespace {

std::string rebuild(const std::string& python, Platform platform) {
  const auto spell = [&](Shell shell) {
    const std::string pip = shell_program(python, shell) + " -m pip install .";
    return after_deleting("build", with_variable("ARCHS", "3.5;8.6", pip, shell), shell);
  };
  return command_lines(spell, platform);
}

TEST(Commands, EachShellGetsItsOwnSyntax) {
  EXPECT_EQ(rebuild("/o'neil/python", Platform::kLinux), R"(
  rm -rf build && ARCHS='3.5;8.6' '/o'\''neil/python' -m pip install .)");
  EXPECT_EQ(rebuild("C:/Program Files/python.exe", Platform::kWindows), R"(
  cmd:         rmdir /s /q build 2>nul & set "ARCHS=3.5;8.6" && "C:\Program Files\python.exe" -m pip install .
  PowerShell:  Remove-Item -Recurse -Force -ErrorAction Ignore build; $env:ARCHS = '3.5;8.6'; & "C:\Program Files\python.exe" -m pip install .)");
}

TEST(Commands, ACommandThatSuitsBothWindowsShellsIsPrintedOnce) {
  const auto spell = [](Shell shell) {
    return concat({shell_program("C:/env/python.exe", shell), " ", shell_quote("numpy<2", shell)});
  };
  EXPECT_EQ(command_lines(spell, Platform::kWindows), "\n  C:\\env\\python.exe \"numpy<2\"");
}

TEST(Commands, PowerShellExpandsNothing) {
  EXPECT_EQ(shell_program("C:/o'neil$/a.exe", Shell::kPowerShell), R"(& 'C:\o''neil$\a.exe')");
  EXPECT_EQ(shell_quote("0,1", Shell::kPowerShell), R"("0,1")");
  EXPECT_EQ(unset_variable("A", Shell::kCmd), R"(set "A=")");
  EXPECT_EQ(unset_variable("A", Shell::kPowerShell), "Remove-Item Env:A");
}

}  // namespace
}  // namespace torch_arch_guard
