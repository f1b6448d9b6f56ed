// The finding for a message, with the commands of its fix filled in.

#include <utility>

#include "cli/doctor/checks/checks.hpp"
#include "cli/doctor/checks/toolkit_fixes.hpp"
#include "cli/doctor/logs/readers.hpp"
#include "common/arch_plan/install_toolkit.hpp"
#include "common/pyenv/installers.hpp"
#include "common/util/shell_commands.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::logs {
namespace {

// As pip takes it. Empty if the log does not tell.
std::string failed_source(const Log& log) {
  if (contains(log.project, "==")) return log.project;
  for (auto release = log.releases.rbegin(); release != log.releases.rend(); ++release) {
    const bool is_it = log.project.empty() ? log.source.empty()
                                           : normal_name(release->substr(0, release->find('='))) ==
                                                 normal_name(log.project);
    if (is_it) return *release;
  }
  return log.source;
}

std::string toolkit_fix(const Case& at_hand) {
  const doctor::Environment& env = at_hand.env;
  const Libtorch* torch = doctor::torch_after(env, at_hand.findings);
  const std::string advice = toolkit_to_install(env.machine, torch);
  const Version cuda = torch != nullptr ? torch->cuda.value_or(Version{}) : Version{};
  const Version release = installable_release_for(env.machine, cuda);
  const std::string command = toolkit_command(release, &env.python);
  if (command.empty() || !env.has_run()) {
    return doctor::get_toolkit_anywhere(advice);
  }
  return concat({release == cuda ? "Install torch's CUDA, " : "Install a CUDA that suits torch, ",
                 to_string(release), ", and build under run, which finds it:",
                 command_line({command}), run_again(at_hand)});
}

}  // namespace

Finding cause(Id id, std::string message, std::string fix, Strings evidence) {
  if (starts_with(message, kUnnamed)) message[0] = 'T';
  return {id, Severity::kWarning, std::move(message), std::move(evidence), std::move(fix)};
}

std::string run_again(const Case& at_hand, const Images& archs) {
  const doctor::Environment& env = at_hand.env;
  const Log& log = at_hand.log;
  const auto spell = [&](Shell shell) {
    if (log.is_jit) {
      return under_run(env, shell_program(env.python.executable, shell) + " YOUR_PROGRAM.py", archs,
                       shell);
    }
    const WheelInstaller pip = wheel_installer(&env.python, "torch", shell);
    const std::string given = failed_source(log);
    const std::string source = !given.empty()    ? shell_word(given, shell)
                               : log.is_editable ? "-e ."
                                                 : ".";
    return pip.prepared(building(env, pip.install, source, archs, shell));
  };
  return command_lines(spell, env.machine.platform);
}

std::string new_archs(const Case& at_hand, const std::string& by_run) {
  return at_hand.env.has_run()
             ? by_run + run_again(at_hand)
             : "Put your GPU's arch in their place, in its setup.py, CMakeLists.txt or script.";
}

std::string filled_in(std::string_view words, const Case& at_hand, const std::string& package) {
  const doctor::Environment& env = at_hand.env;
  const std::string name = package.empty() ? subject_of(at_hand) : package;
  const InstalledPackage known = package_named(env, name.empty() ? kUnnamed : name);
  std::string result;
  for (std::string_view rest = words; !rest.empty(); rest = after(rest, "}")) {
    result += rest.substr(0, rest.find('{'));
    rest = after(rest, "{");
    std::string_view key = rest.substr(0, rest.find('}'));
    if (take_prefix(key, "with run:") && env.has_run()) append(result, {key, run_again(at_hand)});
    if (take_prefix(key, "without run:") && !env.has_run()) result += key;
    if (key == "checked") {
      result += env.has_run() ? "Start the program under torch-arch-guard run, which checks each "
                                "library as it loads."
                              : "Name the package that failed with --module.";
    }
    if (key == "toolkit") result += toolkit_fix(at_hand);
    if (key == "numpy") result += requirement_lines(env, kNumpy1Pin);
    if (key == "torch") result += install_torch(env);
    if (key == "rebuild") result += rebuild(env, known);
    if (key == "upgrade") {
      const std::string& its = known.origin.name.empty() ? name : known.origin.name;
      result += wheel_lines(env, its, Reinstall::kNo, {"--upgrade", its.empty() ? "PACKAGE" : its});
    }
    if (take_prefix(key, "install:")) result += requirement_lines(env, std::string(key));
    if (take_prefix(key, "forge:")) result += conda_lines(env, from_forge({std::string(key)}));
    if (take_prefix(key, "build:")) {
      const auto spell = [&](Shell shell) {
        const WheelInstaller pip = wheel_installer(&env.python, "torch", shell);
        return pip.prepared(building(env, pip.install, key, {}, shell));
      };
      result += command_lines(spell, env.machine.platform);
    }
  }
  return result;
}

}  // namespace torch_arch_guard::logs
