#include "common/pyenv/installers.hpp"

#include "common/util/strings.hpp"
#include "runtime/package/install_options.hpp"

namespace torch_arch_guard {
namespace {

constexpr std::string_view kNewEnvironment = "~/torch-env";

}  // namespace

std::string WheelInstaller::reinstall() const {
  return concat({install, kNoDependencies, reinstall_flag(is_uv)});
}

std::string WheelInstaller::reinstall_with_dependencies() const {
  return concat({install, " ", reinstall_flag(is_uv)});
}

std::string WheelInstaller::uninstall() const {
  return replaced(install, " pip install", is_uv ? " pip uninstall" : " pip uninstall -y");
}

WheelInstaller wheel_installer(const PythonEnvironment* python, const std::string& name,
                               Shell shell) {
  if (python == nullptr) return {"", install_command_start("python", false, shell), false, shell};
  const Installed& installed = python->installed;
  const std::string program = shell_program(python->executable, shell);
  if (installed.is_managed) {
    // The new environment's path is not quoted, so that the shell expands the ~.
    return {concat({program, " -m venv --system-site-packages ", kNewEnvironment}),
            concat({kNewEnvironment, "/bin/", install_command_start("python", false, shell)}),
            false, shell};
  }
  const bool by_uv = installed.installer_of(name) == Installer::kUv;
  const bool prefers_uv = by_uv || installed.maker == Installer::kUv;
  const bool takes_uv = installed.has_pip ? by_uv && installed.has_uv : prefers_uv;
  return {takes_uv || installed.has_pip ? "" : program + " -m ensurepip",
          install_command_start(python->executable, takes_uv, shell), takes_uv, shell};
}

std::string new_environment_note(const PythonEnvironment& python) {
  if (!python.installed.is_managed) return "";
  return concat({"This Python is managed by the system, so these commands create a virtual ",
                 "environment. From then on, use ", kNewEnvironment, "/bin/python."});
}

Strings from_conda_forge(const Strings& arguments) {
  return followed_by({"-c", "conda-forge"}, arguments);
}

std::string conda_forge_variant(Version cuda) {
  return concat({"=cuda", version_digits(cuda), "*"});
}

std::string conda_program(const PythonEnvironment* python) {
  return python == nullptr || python->installed.conda.empty() ? "conda" : python->installed.conda;
}

std::string with_conda_cuda_override(std::optional<Version> cuda, const std::string& command,
                                     Shell shell) {
  return cuda ? with_variable("CONDA_OVERRIDE_CUDA", to_string(*cuda), command, shell) : command;
}

std::string shell_arguments(const Strings& arguments, Shell shell) {
  std::string text;
  for (const std::string& argument : arguments) append(text, {" ", shell_quote(argument, shell)});
  return text;
}

std::string conda_command(const PythonEnvironment& python, std::string_view verb,
                          const Strings& arguments, std::optional<Version> cuda, Shell shell) {
  const bool is_conda_environment = python.installed.maker == Installer::kConda;
  const Strings place =
      is_conda_environment ? Strings{"-p", shell_path(python.prefix, shell)} : Strings();
  return with_conda_cuda_override(
      cuda,
      concat({conda_program(&python), " ", verb, shell_arguments(place, shell),
              shell_arguments(arguments, shell)}),
      shell);
}

}  // namespace torch_arch_guard
