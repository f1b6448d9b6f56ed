// This file formats the commands that install packages into a Python environment, for whichever of
// pip, uv and conda it uses. It does no I/O.
#pragma once

#include <optional>
#include <string>

#include "common/pyenv/python_environment.hpp"
#include "common/util/shell_commands.hpp"

namespace torch_arch_guard {

/// WheelInstaller stores the pip or uv command that installs wheels into one environment.
struct WheelInstaller {
  std::string preparation;  ///< a command that must run first, such as ensurepip; usually empty
  std::string install;      ///< such as "/env/bin/python -m pip install"
  bool is_uv = false;
  Shell shell = Shell::kPosix;

  /// Returns the start of a command that reinstalls packages that are already installed, without
  /// their dependencies.
  std::string reinstall() const;
  std::string reinstall_with_dependencies() const;
  std::string uninstall() const;
  /// Returns `command`, preceded by the preparation command if there is one.
  std::string prepared(const std::string& command) const {
    return preparation.empty() ? command : in_sequence(preparation, command, shell);
  }
};

/// Chooses pip or uv for installing wheels that replace or accompany the distribution `name`. If
/// `python` is null, the result is a plain "python -m pip install".
WheelInstaller wheel_installer(const PythonEnvironment* python, const std::string& name,
                               Shell shell);
/// Returns a sentence to print after `wheel_installer`'s commands if they create a new virtual
/// environment, and otherwise an empty string.
std::string new_environment_note(const PythonEnvironment& python);

/// Returns the command "conda `verb` `arguments`" for the environment. `cuda` is the driver's CUDA
/// version for the solver to assume: if the solver detects no driver, it replaces a CUDA build of
/// torch with a CPU build.
std::string conda_command(const PythonEnvironment& python, std::string_view verb,
                          const Strings& arguments, std::optional<Version> cuda, Shell shell);
constexpr const char* kCondaReinstall = "--force-reinstall";
/// Returns `arguments`, preceded by the option that selects the conda-forge channel.
Strings from_conda_forge(const Strings& arguments);
/// Returns the suffix of a conda spec, such as "=cuda118*", that selects conda-forge's build for
/// this CUDA version.
std::string conda_forge_variant(Version cuda);
/// Returns the conda program to suggest, which is "conda" if none was found or `python` is null.
std::string conda_program(const PythonEnvironment* python);
/// Returns `command` with CONDA_OVERRIDE_CUDA set to `cuda`, or unchanged if `cuda` is empty.
std::string with_conda_cuda_override(std::optional<Version> cuda, const std::string& command,
                                     Shell shell);
/// Quotes each argument for the shell, and joins them with a space before each.
std::string shell_arguments(const Strings& arguments, Shell shell);

}  // namespace torch_arch_guard
