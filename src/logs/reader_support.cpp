#include <algorithm>
#include <utility>

#include "doctor/checks.hpp"
#include "doctor/toolkit_fixes.hpp"
#include "host/commands.hpp"
#include "host/folders.hpp"
#include "host/installers.hpp"
#include "host/strings.hpp"
#include "logs/readers.hpp"
#include "plan/install_toolkit.hpp"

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
  if (command.empty() || env.machine.platform == Platform::kWindows) {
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

std::string message_of(const Hit& hit) { return concat({hit.line, " ", hit.next}); }

std::string innermost_package(const Log& log) {
  for (auto file = log.files.rbegin(); file != log.files.rend(); ++file) {
    std::string name = package_of_path(*file);
    const bool is_standard =
        contains(*file, "/lib/python") || contains(lowercase(*file), "\\lib\\");
    if (name.empty() && !is_standard && !contains(*file, ".so")) return "";
    if (!name.empty() && !is_one_of(name, {"torch", "nvidia", "setuptools", "pip", "pkg_resources",
                                           "_distutils_hack", "wheel"}))
      return name;
  }
  return "";
}

std::string culprit(const Case& at_hand) {
  const std::string line = replaced(at_hand.hit.line, "\\", "/");
  const std::vector<std::string_view> words = split(line, " :'\"`(),");
  // In "libc.so.6: version X not found (required by Y)", it is the last.
  const auto word = std::find_if(words.rbegin(), words.rend(), [](std::string_view one) {
    return contains(one, "/") &&
           (ends_with(one, ".so") || contains(one, ".so.") || ends_with(one, ".pyd"));
  });
  if (word == words.rend()) return "";
  std::string name = package_of_path(*word);
  if (!name.empty()) return name;
  name = name_of(std::string(*word));
  return starts_with(name, "_") ? name_of(folder_of(std::string(*word)))
                                : name.substr(0, name.find('.'));
}

std::string subject_of(const Case& at_hand) {
  if (std::string name = culprit(at_hand); !name.empty()) return name;
  const std::vector<doctor::Extension>& extensions = at_hand.env.extensions;
  for (const std::string_view word : split(at_hand.hit.line, " :'\".")) {
    const auto is_it = [&](const doctor::Extension& one) { return one.name == word; };
    if (word == "torchvision" || std::any_of(extensions.begin(), extensions.end(), is_it))
      return std::string(word);
  }
  return innermost_package(at_hand.log);
}

InstalledPackage package_named(const doctor::Environment& env, const std::string& name) {
  for (const doctor::Extension& extension : env.extensions) {
    if (extension.name == name) return extension;
  }
  InstalledPackage package = {name, "site-packages/" + name, {}};
  // A lone module is often named after its distribution, as flash_attn_2_cuda is.
  for (const auto& [distribution, version] : env.python.installed.versions) {
    const bool is_its_module = contains(name, "_cuda") && distribution != "torch" &&
                               starts_with(normal_name(name), distribution + "-");
    if (distribution == normal_name(name) || is_its_module)
      package.origin = {{distribution, version.substr(0, version.find('+'))}};
  }
  return package;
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

std::string filled_in(std::string_view words, const Case& at_hand, const std::string& package) {
  const doctor::Environment& env = at_hand.env;
  const std::string name = package.empty() ? subject_of(at_hand) : package;
  const InstalledPackage known = package_named(env, name.empty() ? kUnnamed : name);
  std::string result;
  for (std::string_view rest = words; !rest.empty(); rest = after(rest, "}")) {
    result += rest.substr(0, rest.find('{'));
    rest = after(rest, "{");
    std::string_view key = rest.substr(0, rest.find('}'));
    if (key == "run") result += run_again(at_hand);
    if (key == "toolkit") result += toolkit_fix(at_hand);
    if (key == "conda") result += conda_program(&env.python);
    if (key == "numpy") result += requirement_lines(env, kNumpy1Pin);
    if (key == "torch") result += install_torch(env);
    if (key == "rebuild") result += rebuild(env, known);
    if (key == "upgrade") {
      const std::string& its = known.origin.name.empty() ? name : known.origin.name;
      result += wheel_lines(env, its, Reinstall::kNo, {"--upgrade", its.empty() ? "PACKAGE" : its});
    }
    if (take_prefix(key, "install:")) result += requirement_lines(env, std::string(key));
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
