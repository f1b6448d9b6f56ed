#include "cli/run/entry.hpp"

#include <algorithm>
#include <string_view>

#include "common/arch_plan/requested_archs.hpp"
#include "common/run_session/cmake_project.hpp"
#include "common/run_session/session.hpp"
#include "common/util/directories.hpp"
#include "common/util/install_layout.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::run {
namespace {

std::string value_of(const char* name) { return os::environment(name).value_or(""); }

void put_first(Variables& variables, const char* name, const std::string& directory) {
  const std::string rest = value_of(name);
  if (rest == directory || starts_with(rest, directory + ":")) return;
  variables.emplace_back(name, rest.empty() ? directory : concat({directory, ":", rest}));
}

std::string startup_directory(const std::string& prefix) {
  for (const char* package : {"", layout::kPythonPackage}) {
    std::string directory = concat({prefix, package, "/_startup"});
    if (os::exists(directory + "/sitecustomize.py")) return directory;
  }
  fail({quote(prefix), " has no Python package of ours.\n", layout::kIfMissing});
}

std::string cmake_directory(const std::string& prefix) {
  return concat({prefix, layout::kCMakePackage, "/run"});
}

// These wrappers start the program that follows their own options. It may be missing.
Strings::const_iterator real_program(const Strings& command) {
  const auto is_wrapper = [](const std::string& word) {
    return is_one_of(name_of(word), {"env", "nice", "time", "timeout"});
  };
  if (!is_wrapper(command[0])) return command.begin();
  return std::find_if(command.begin(), command.end(), [&](const std::string& word) {
    const bool is_value =
        &word != command.data() && is_one_of((&word)[-1], {"-u", "-C", "-s", "-o"});
    return !(is_value || is_wrapper(word) || word[0] == '-' || is_digit(word[0]) ||
             contains(word, "="));
  });
}

bool is_cmake(const std::string& word) {
  return name_of(word) == "cmake" && !find_program(word).empty();
}

// A script may take Torch_ROOT for the place of the user's own torch.
bool reads_torch_root(const Strings& command) {
  return std::any_of(command.begin(), command.end(), [](const std::string& word) {
    const std::string script = ends_with(word, "sh") ? read_text(word) : "";
    return contains(word, session::kTorchRoot) || contains(script, session::kTorchRoot);
  });
}

void add_cmake_variables(Variables& variables, const std::string& directory,
                         const Strings& command) {
  variables.emplace_back(session::kCMakeVariable, directory);
  // The current directory is often a build directory inside the project.
  const CMakeProject project = read_cmake_project(os::exists("CMakeLists.txt") ? "." : "..");
  const bool names_root = project.mentions(session::kTorchRoot) || reads_torch_root(command);
  if (!os::environment(session::kTorchRoot) && !names_root) {
    variables.emplace_back(session::kTorchRoot, directory + "/Torch");
  }
  // This is the only way into a shell script's configure before that has enabled CUDA.
  if (project.requires_torch && !project.uses_arch_guard() && is_cmake("cmake")) {
    put_first(variables, "PATH", directory + "/bin");
  }
}

}  // namespace

std::string users_arch_list(const Strings& command) {
  constexpr const char* kName = "TORCH_CUDA_ARCH_LIST";
  // Under another `run`, that variable may hold what a script has set.
  const bool is_nested = !session::directory().empty() && os::environment(session::kListVariable);
  std::string list = value_of(is_nested ? session::kListVariable : kName);
  std::string_view previous;
  for (const std::string& word : command) {
    const bool is_script = starts_with(previous, "-") && ends_with(previous, "c");  // as of `sh -c`
    if (starts_with(word, concat({kName, "="})) && !is_script) list = after(word, "=");
    if ((word == kName && previous == "-u") || word == concat({"--unset=", kName})) list.clear();
    previous = word;
  }
  return list;
}

Variables variables_for(const std::string& session, const Options& options,
                        const std::string& prefix, const Strings& command) {
  Variables variables = {{session::kDirectoryVariable, session}};
  Strings files;
  for (const std::string& file : options.machine_files) files.push_back(real_path(file));
  for (const std::string& path : followed_by(files, {prefix})) {
    if (path.find_first_of(":;") == std::string::npos) continue;
    fail({quote(path), " has a colon or a semicolon, which a search path cannot hold.\n",
          "Fix: move it."});
  }
  if (!files.empty()) variables.emplace_back(kMachinesVariable, join(files, ":"));
  variables.emplace_back(session::kListVariable, options.users_list);
  if (!options.arch.empty()) variables.emplace_back(session::kArchVariable, options.arch);
  const std::string startup = startup_directory(prefix);
  variables.emplace_back(session::kStartupVariable, startup);
  put_first(variables, "PYTHONPATH", startup);
  add_cmake_variables(variables, cmake_directory(prefix), command);
  return variables;
}

std::optional<UvCommand> uv_command_in(const Strings& command) {
  auto program = real_program(command);
  if (command.end() - program > 2 && program[1] == "-m") program += 2;
  return parse_uv_command(command, program - command.begin());
}

Strings with_hooks(Strings command, const std::string& prefix) {
  const auto program = real_program(command);
  for (auto word = command.begin(); word != program; ++word) {
    if (starts_with(*word, "PYTHONPATH=")) {  // as in `env PYTHONPATH=. python setup.py build`
      *word = concat({"PYTHONPATH=", startup_directory(prefix),
                      after(*word, "=").empty() ? "" : ":", after(*word, "=")});
    }
  }
  if (program != command.end() && is_cmake(*program)) {
    command.insert(program, {prefix + layout::kHelper, "cmake"});
  }
  return command;
}

}  // namespace torch_arch_guard::run
