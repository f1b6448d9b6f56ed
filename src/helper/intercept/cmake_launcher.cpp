#include "helper/intercept/cmake_launcher.hpp"

#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "common/run_session/cmake_project.hpp"
#include "common/run_session/session.hpp"
#include "common/util/directories.hpp"
#include "common/util/process.hpp"
#include "common/util/strings.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

// Returns whether this argument makes cmake do something other than configure a project.
bool selects_other_mode(std::string_view argument) {
  return is_one_of(argument,
                   {"-E", "-N", "-h", "-H", "-help", "-version", "-usage", "--build", "--install",
                    "--open", "--workflow", "--find-package", "--system-information"}) ||
         starts_with(argument, "-P") || starts_with(argument, "--help") ||
         starts_with(argument, "--version") || starts_with(argument, "--list-presets");
}

bool takes_value(std::string_view argument) {
  return is_one_of(argument, {"-C", "-D", "-U", "-G", "-T", "-A", "--preset", "--toolchain",
                              "--install-prefix", "--log-level", "--graphviz", "--project-file"});
}

#ifdef __linux__

// Returns whether `run` should intercept the configure of this project from its start.
bool builds_against_torch(const CMakeProject& project, const CMakeCache& cache) {
  // The hook is installed through CMAKE_PROJECT_INCLUDE_BEFORE, so it would override a project's
  // own use of that variable.
  if (project.uses_arch_guard() || project.mentions("CMAKE_PROJECT_INCLUDE_BEFORE")) return false;
  const bool is_in_torch_build = os::environment(session::kUsesTorchVariable).has_value();
  return project.requires_torch || cache.found_torch ||
         (is_in_torch_build && project.mentions_torch());
}

// Removes the directory of the cmake wrapper of `run` from PATH. The next cmake may be a wrapper
// too, such as pyenv's, which searches PATH again and would otherwise start an endless loop.
void remove_wrapper_from_path() {
  const std::string path = os::environment("PATH").value_or("");
  std::string others = concat({":", path, ":"});
  for (const std::string& directory : os::search_path("PATH")) {
    if (ends_with(directory, "/TorchArchGuard/run/bin"))
      others = replaced(others, concat({directory, ":"}), "");
  }
  if (others.size() > 1 && others.size() != path.size() + 2) {
    setenv("PATH", others.substr(1, others.size() - 2).c_str(), 1);
  }
}

#endif

}  // namespace

CMakeDirectories directories_to_configure(const Strings& argv) {
  CMakeDirectories directories;
  if (argv.size() > 1) directories.source = ".";
  for (std::size_t i = 1; i < argv.size(); ++i) {
    const std::string& argument = argv[i];
    if (selects_other_mode(argument) || ends_with(argument, "/run/initial_cache.cmake")) return {};
    if (takes_value(argv[i - 1])) continue;
    const std::string_view option = std::string_view(argument).substr(0, 2);
    if (is_one_of(option, {"-S", "-H", "-B"})) {
      const bool has_separate_value = argument == option && i + 1 < argv.size();
      (option == "-B" ? directories.build : directories.source) =
          has_separate_value ? argv[++i]
                             : argument.substr(starts_with(argument.substr(2), "=") ? 3 : 2);
    } else if (!starts_with(argument, "-") && !argument.empty()) {
      directories.source = argument;
    }
  }
  return directories;
}

#ifdef __linux__

void launch_cmake(Strings argv) {
  remove_wrapper_from_path();
  // If cmake is not installed, env prints the usual "not found" error and sets the exit status.
  if (find_program(argv[0]).empty()) os::exec(followed_by({"/usr/bin/env"}, argv));
  const std::string hooks_directory = os::environment(session::kCMakeVariable).value_or("");
  const CMakeDirectories directories = directories_to_configure(argv);
  if (hooks_directory.empty() || directories.source.empty()) os::exec(argv);

  const CMakeCache named = read_cmake_cache(directories.source);
  const bool is_build_directory = !named.source_directory.empty();
  const CMakeProject project =
      read_cmake_project(is_build_directory ? named.source_directory : directories.source);
  const std::string build = directories.build.empty() ? "." : directories.build;
  if (builds_against_torch(project, is_build_directory ? named : read_cmake_cache(build))) {
    argv.insert(argv.end(), {"-C", hooks_directory + "/initial_cache.cmake"});
  }
  const bool root_points_to_hooks =
      starts_with(os::environment(session::kTorchRoot).value_or(""), hooks_directory);
  if (root_points_to_hooks &&
      (project.mentions(session::kTorchRoot) || project.uses_arch_guard())) {
    unsetenv(session::kTorchRoot);
  }
  os::exec(argv);
}

#endif

}  // namespace torch_arch_guard
