#include "run/variables.hpp"

#include <algorithm>

#include "host/folders.hpp"
#include "host/layout.hpp"
#include "host/process.hpp"
#include "host/session.hpp"
#include "host/strings.hpp"
#include "plan/wishes.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::run {
namespace {

std::string value_of(const char* name) { return os::environment(name).value_or(""); }

void put_first(Variables& variables, const char* name, const std::string& folder) {
  const std::string rest = value_of(name);
  if (rest == folder || starts_with(rest, folder + ":")) return;
  variables.emplace_back(name, rest.empty() ? folder : concat({folder, ":", rest}));
}

std::string startup_folder(const std::string& prefix) {
  for (const char* package : {"", layout::kPythonPackage}) {
    std::string folder = concat({prefix, package, "/_startup"});
    if (os::exists(folder + "/sitecustomize.py")) return folder;
  }
  fail({quote(prefix), " has no Python package of ours.\n", layout::kIfMissing});
}

std::string cmake_folder(const std::string& prefix) {
  return concat({prefix, layout::kCMakePackage, "/run"});
}

// Where a build folder has no toolchain file or another, ours does not get in by the environment,
// and makes CMake 4.5 fail in try_compile.
bool may_meet_other_toolchain(const Strings& command) {
  const auto names_one = [](const std::string& word) {
    return contains(word, "CMAKE_TOOLCHAIN_FILE") || contains(word, "--toolchain");
  };
  Strings folders = followed_by({"."}, entries_of("."));
  for (const std::string& folder : entries_of("build")) folders.push_back(folder);
  const auto is_built = [](const std::string& one) { return os::exists(one + "/CMakeCache.txt"); };
  return !value_of("VCPKG_ROOT").empty() || names_one(read_text("CMakeLists.txt")) ||
         std::any_of(command.begin(), command.end(), names_one) ||
         std::any_of(folders.begin(), folders.end(), is_built);
}

void reach_cmake(Variables& variables, const std::string& folder, const Strings& command) {
  variables.emplace_back("TORCH_ARCH_GUARD_RUN_CMAKE", folder);
  const Strings path = os::search_path("PATH");
  const auto has_cmake = [](const std::string& one) { return os::is_program(one + "/cmake"); };
  if (std::any_of(path.begin(), path.end(), has_cmake)) {
    put_first(variables, "PATH", folder + "/bin");
  }
  // The only way to a cmake that a shell script calls by its path.
  const std::string ours = folder + "/toolchain.cmake";
  const std::string theirs = value_of("CMAKE_TOOLCHAIN_FILE");
  if (theirs == ours || may_meet_other_toolchain(command)) return;
  variables.emplace_back("TORCH_ARCH_GUARD_RUN_TOOLCHAIN", theirs);
  variables.emplace_back("CMAKE_TOOLCHAIN_FILE", ours);
}

}  // namespace

Variables variables_for(const std::string& session, const Wishes& wishes, const std::string& prefix,
                        const Strings& command) {
  Variables variables = {{session::kFolderVariable, session}};
  Strings files;
  for (const std::string& file : wishes.machine_files) files.push_back(real_path(file));
  for (const std::string& path : followed_by(files, {prefix})) {
    if (path.find_first_of(":;") == std::string::npos) continue;
    fail({quote(path), " has a colon or a semicolon, which a search path cannot hold.\n",
          "Fix: move it."});
  }
  if (!files.empty()) variables.emplace_back(kMachinesVariable, join(files, ":"));
  if (session::folder().empty() || !os::environment(session::kListVariable)) {
    variables.emplace_back(session::kListVariable, value_of("TORCH_CUDA_ARCH_LIST"));
  }
  if (!wishes.arch.empty()) variables.emplace_back(session::kArchVariable, wishes.arch);
  const std::string startup = startup_folder(prefix);
  variables.emplace_back("TORCH_ARCH_GUARD_RUN_STARTUP", startup);
  put_first(variables, "PYTHONPATH", startup);
  reach_cmake(variables, cmake_folder(prefix), command);
  // uv cannot be told to pass over its built wheels alone. Offline, it has nothing but its cache.
  const bool is_offline = is_one_of(lowercase(value_of("UV_OFFLINE")), {"1", "true"}) ||
                          std::count(command.begin(), command.end(), "--offline") > 0;
  if (!is_offline && value_of("UV_LINK_MODE") != "symlink")
    variables.emplace_back("UV_NO_CACHE", "1");
  return variables;
}

Strings reached(Strings command, const std::string& prefix) {
  if (!ends_with(command[0], "/cmake") || !os::is_program(command[0])) return command;
  command[0].insert(0, "--real=");
  return followed_by({cmake_folder(prefix) + "/bin/cmake"}, command);
}

}  // namespace torch_arch_guard::run
