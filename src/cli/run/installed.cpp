#include "cli/run/installed.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <string_view>
#include <system_error>

#include "common/util/directories.hpp"
#include "common/util/paths.hpp"
#include "common/util/process.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::run {
namespace {

// Returns the environment that a Python executable is in. Symlinks are not followed, because a
// virtual environment's Python is a link to another installation.
std::string prefix_of(const std::string& program) { return directory_of(directory_of(program)); }

// Returns paths that may be the root of a Python environment into which the command has installed.
Strings possible_prefixes(const Strings& command, const Strings& directories) {
  std::error_code ignored;
  Strings prefixes = {prefix_of(find_program("python")), prefix_of(find_program("python3"))};
  Strings names = command;
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "UV_PYTHON"}) {
    names.push_back(os::environment(name).value_or(""));
  }
  for (const std::string& word : names) {
    const std::string path = word.substr(word.find('=') + 1);
    prefixes.push_back(starts_with(name_of(path), "python") ? prefix_of(path) : path);
  }
  for (std::string directory = os::to_text(std::filesystem::current_path(ignored));
       directory.size() > 1; directory = directory_of(directory)) {
    prefixes.push_back(directory + "/.venv");
  }
  return followed_by(prefixes, directories);
}

// Returns whether an environment's site-packages has changed during the session. Most commands
// install nothing, so this test reads only timestamps, and does not start a Python.
bool has_changed(const std::string& prefix, const std::string& session) {
  for (const char* lib : {"/lib", "/local/lib"}) {
    for (const std::string& directory : entries_of(prefix + lib, "python3")) {
      for (const char* site : {"/site-packages", "/dist-packages"}) {
        if (session::is_new(directory + site, session)) return true;
      }
    }
  }
  return false;
}

// Returns the shared libraries that the RECORD file in a .dist-info directory lists.
Strings libraries_in(const std::string& record) {
  Strings libraries;
  const std::string text = read_text(record + "/RECORD");
  for (const std::string_view line : split(text, "\r\n")) {
    const std::string_view path = trim(line.substr(0, line.find(",sha")), "\",");
    if (ends_with(path, ".so")) libraries.push_back(concat({directory_of(record), "/", path}));
  }
  return libraries;
}

}  // namespace

std::string Distribution::name() const {
  const std::string directory = name_of(record);
  return lowercase(directory.substr(0, directory.find('-')));
}

std::vector<Distribution> new_distributions(const std::string& session,
                                            const std::vector<session::Note>& notes,
                                            const Strings& command, const Strings& directories) {
  std::set<std::string> pythons;
  for (const session::Note& note : notes) {
    pythons.insert(note.kind == session::Kind::kInstaller ? note.text
                                                          : note.facts["python"].text());
  }
  for (const std::string& prefix : possible_prefixes(command, directories)) {
    const std::string python = prefix + "/bin/python3";
    if (!prefix.empty() && os::is_program(python) && has_changed(prefix, session)) {
      pythons.insert(python);
    }
  }
  std::vector<Distribution> found;
  std::set<std::string> sites;
  for (const std::string& program : pythons) {
    if (!os::is_program(program)) continue;
    PythonEnvironment python;
    try {
      python = query_python(program);
    } catch (const Error&) {
      continue;  // The command may have left this environment half created.
    }
    for (const std::string& site : python.path) {
      if (!session::is_new(site, session) || !sites.insert(real_path(site)).second) continue;
      for (const std::string& path : entries_of(site)) {
        if (!ends_with(path, "-info") || !session::is_new(path, session)) continue;
        found.push_back({python, path, libraries_in(path)});
      }
    }
  }
  return found;
}

}  // namespace torch_arch_guard::run
