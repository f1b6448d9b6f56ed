#pragma once

#include <optional>
#include <string>

#include "common/pyenv/python_environment.hpp"
#include "common/util/shell_commands.hpp"

/// Commands that install into one environment, in the words of its own installer. No I/O.
namespace torch_arch_guard {

/// What installs wheels in place of, or beside, some distribution.
struct WheelInstaller {
  std::string preparation;  ///< a command that must come first; mostly empty
  std::string install;      ///< such as "/env/bin/python -m pip install"
  bool is_uv = false;
  Shell shell = Shell::kPosix;

  /// Only the packages that follow, though they are there already.
  std::string reinstall() const;
  std::string reinstall_with_dependencies() const;
  std::string uninstall() const;
  /// `command`, after the preparation.
  std::string prepared(const std::string& command) const {
    return preparation.empty() ? command : in_sequence(preparation, command, shell);
  }
};

/// `python` may be null.
WheelInstaller wheel_installer(const PythonEnvironment* python, const std::string& name,
                               Shell shell);
/// A line to put after such commands where they make a new environment; else empty.
std::string new_environment_note(const PythonEnvironment& python);

/// `verb` and `words` on the environment. `cuda` is what the solver is to assume of the driver:
/// where it sees none, it would replace a CUDA torch with a CPU one.
std::string conda_command(const PythonEnvironment& python, std::string_view verb,
                          const Strings& words, std::optional<Version> cuda, Shell shell);
constexpr const char* kCondaReinstall = "--force-reinstall";
/// `words`, with what makes conda look for them on conda-forge.
Strings from_forge(const Strings& words);
/// What follows a version in a spec, to get conda-forge's build for this CUDA.
std::string forges_variant(Version cuda);
/// `python` may be null.
std::string conda_program(const PythonEnvironment* python);
std::string assuming_cuda(std::optional<Version> cuda, const std::string& command, Shell shell);
/// Each word quoted, with a space before it.
std::string shell_words(const Strings& words, Shell shell);

}  // namespace torch_arch_guard
