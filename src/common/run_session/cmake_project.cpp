#include "common/run_session/cmake_project.hpp"

#include <algorithm>
#include <cstddef>
#include <set>
#include <utility>
#include <vector>

#include "common/toolchain/torch_libraries.hpp"
#include "common/util/directories.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

// A Command stores one command invocation from a CMake file.
struct Command {
  std::string name;  // the command's name, in lower case
  Strings arguments;
};

// If `rest` starts with a CMake bracket argument, `[==[text]==]`, removes that argument, stores its
// content in `text` and returns true.
bool take_bracketed(std::string_view& rest, std::string& text) {
  if (!starts_with(rest, "[")) return false;
  const std::size_t open = rest.find_first_not_of('=', 1);
  if (open == std::string_view::npos || rest[open] != '[') return false;
  const std::string close = concat({"]", rest.substr(1, open - 1), "]"});
  const std::size_t end = std::min(rest.find(close, open), rest.size());
  text = rest.substr(open + 1, end - open - 1);
  rest.remove_prefix(std::min(end + close.size(), rest.size()));
  return true;
}

// Removes and returns the start of `rest`, up to the first character from `ends` that is not
// escaped by a backslash.
std::string take_until(std::string_view& rest, std::string_view ends) {
  std::size_t size = 0;
  while (size < rest.size() && ends.find(rest[size]) == std::string_view::npos) {
    size += rest[size] == '\\' ? 2 : 1;
  }
  const std::string_view text = rest.substr(0, size);
  rest.remove_prefix(text.size());
  return std::string(text);
}

// Splits the text of a CMake file into commands, following the grammar in cmake-language(7).
std::vector<Command> parse_commands(std::string_view rest) {
  constexpr std::string_view kSpace = " \t\r\n";
  take_prefix(rest, "\xEF\xBB\xBF");
  std::vector<Command> commands;
  int depth = 0;
  while (!rest.empty()) {
    std::string argument;
    if (kSpace.find(rest[0]) != std::string_view::npos) {
      rest.remove_prefix(1);
    } else if (take_prefix(rest, "#")) {
      if (!take_bracketed(rest, argument))
        rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
    } else if (take_prefix(rest, "(")) {
      ++depth;
    } else if (take_prefix(rest, ")")) {
      --depth;
    } else {
      if (take_prefix(rest, "\"")) {
        argument = take_until(rest, "\"");
        take_prefix(rest, "\"");
      } else if (!take_bracketed(rest, argument)) {
        argument = take_until(rest, " \t\r\n()#\"");
      }
      if (depth <= 0 || commands.empty()) {
        commands.push_back({lowercase(argument), {}});
      } else {
        commands.back().arguments.push_back(std::move(argument));
      }
    }
  }
  return commands;
}

bool imports_torch(const std::string& code) {
  for (const std::string_view statement : split(code, ";\n")) {
    const std::vector<std::string_view> words = split(statement, " \t\r,.");
    if (words.size() < 2) continue;
    if (words[0] == "from" && words[1] == "torch") return true;
    if (words[0] == "import" && std::count(words.begin(), words.end(), "torch") > 0) return true;
  }
  return false;
}

// Returns whether the command is a find_package(Torch) that has `keyword` among its arguments.
bool finds_torch(const Command& command, std::string_view keyword) {
  const Strings& arguments = command.arguments;
  return command.name == "find_package" && !arguments.empty() && arguments[0] == "Torch" &&
         std::count(arguments.begin(), arguments.end(), keyword) > 0;
}

// Returns whether the command can succeed only if torch is installed.
bool needs_torch(const Command& command) {
  const Strings& arguments = command.arguments;
  if (finds_torch(command, "REQUIRED")) return true;
  if (command.name == "execute_process")
    return std::any_of(arguments.begin(), arguments.end(), imports_torch);
  const auto is_torch_library_file = [](const std::string& argument) {
    return ends_with(argument, ".so") && is_torch_library(name_of(argument));
  };
  return command.name == "target_link_libraries" &&
         std::any_of(arguments.begin(), arguments.end(), is_torch_library_file);
}

// ProjectReader fills in a CMakeProject by following add_subdirectory() and include() from a
// project's top directory.
class ProjectReader {
 public:
  explicit ProjectReader(std::string top) : top_(std::move(top)) {}

  // Reads one CMake file and the files that it includes. `source` is CMake's current source
  // directory, and `always` says whether every configure reads this file, whatever the options.
  void read(const std::string& file, const std::string& source, bool always) {
    constexpr std::size_t kMostFiles = 500;
    if (seen_.size() >= kMostFiles || !seen_.emplace(real_path(file), always).second) return;
    int conditions = 0;
    int definitions = 0;
    for (const Command& command : parse_commands(read_text(file))) {
      const std::string& name = command.name;
      append(project.commands, {name, "(", join(command.arguments, " "), ")\n"});
      if (is_one_of(name, {"if", "foreach", "while"})) ++conditions;
      if (is_one_of(name, {"endif", "endforeach", "endwhile"})) --conditions;
      if (is_one_of(name, {"function", "macro"})) ++definitions;
      if (is_one_of(name, {"endfunction", "endmacro"})) --definitions;
      if (name == "return" && definitions == 0) always = false;
      const bool is_unconditional = always && conditions == 0 && definitions == 0;
      if (is_unconditional && needs_torch(command)) project.requires_torch = true;
      if (finds_torch(command, "PATHS")) project.has_torch_search_paths = true;
      if (command.arguments.empty()) continue;
      if (name == "add_subdirectory") {
        const std::string inner = path_of(command.arguments[0], file, source);
        read(inner + "/CMakeLists.txt", inner, is_unconditional);
      } else if (name == "include") {
        const std::string path = path_of(command.arguments[0], file, source);
        const std::string module = concat({top_, "/cmake/", command.arguments[0], ".cmake"});
        read(os::exists(module) ? module : path, source, is_unconditional);
      }
    }
  }

  CMakeProject project;

 private:
  // Expands CMake's directory variables in a path, and makes the path absolute. Any other variable
  // is left as it is, so the result names no existing file and the reader skips it.
  std::string path_of(std::string argument, const std::string& file,
                      const std::string& source) const {
    argument = replaced(argument, "${CMAKE_CURRENT_LIST_DIR}", directory_of(file));
    argument = replaced(argument, "${CMAKE_CURRENT_SOURCE_DIR}", source);
    argument =
        replaced(replaced(argument, "${CMAKE_SOURCE_DIR}", top_), "${PROJECT_SOURCE_DIR}", top_);
    return resolved(argument, source);
  }

  std::string top_;
  std::set<std::pair<std::string, bool>> seen_;
};

}  // namespace

CMakeProject read_cmake_project(const std::string& source_directory) {
  if (source_directory.empty()) return {};
  const std::string file = real_path(source_directory + "/.") + "/CMakeLists.txt";
  ProjectReader reader(directory_of(file));
  reader.read(file, directory_of(file), true);
  return reader.project;
}

CMakeCache read_cmake_cache(const std::string& build_directory) {
  const std::string text = read_text(build_directory + "/CMakeCache.txt");
  CMakeCache cache;
  for (const std::string_view line : split(text, "\r\n")) {
    const std::string_view value = after(line, "=");
    if (starts_with(line, "CMAKE_HOME_DIRECTORY:")) cache.source_directory = value;
    if (starts_with(line, "CMAKE_CACHEFILE_DIR:")) cache.build_directory = value;
    // A Torch_DIR from the command line gets the type PATH only once find_package() has used it.
    if (starts_with(line, "Torch_DIR:PATH=") || starts_with(line, "TORCH_LIBRARY:")) {
      cache.found_torch = cache.found_torch || (!value.empty() && !ends_with(value, "NOTFOUND"));
    }
  }
  return cache;
}

}  // namespace torch_arch_guard
