#include "common/pyenv/python.hpp"

#include <optional>

#include "common/util/process.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {
namespace {

// This prelude removes the current directory, which `python -c` puts first on sys.path. A source
// tree there would shadow the installed package.
constexpr const char* kPrelude = R"(
import sys
if sys.path and not sys.path[0]:
    del sys.path[0])";

// This script passes only the first part of a dotted name to find_spec, which would otherwise
// import the parent packages.
constexpr const char* kLocateScript = R"(
import glob, importlib.util, os
name = sys.argv[1]
top, *rest = name.split(".")
spec = importlib.util.find_spec(top) if top.isidentifier() else None
paths = list(spec.submodule_search_locations or [spec.origin]) if spec else []
for part in rest:
    inner = [glob.escape(os.path.join(path, part)) for path in paths]
    paths = [path for stem in inner for path in glob.glob(stem) + glob.glob(stem + ".*")]
if not paths:
    try:
        from importlib.metadata import files
        paths = [str(file.locate()) for file in files(name) or []]
    except (ImportError, ValueError):
        pass
for path in paths:
    sys.stdout.buffer.write(b"\0found:" + os.fsencode(path) + b"\0")
)";

}  // namespace

std::string find_python(const std::string& python) {
  if (!python.empty()) return python;
  for (const std::string& directory : os::search_path("PATH")) {
    for (const char* name : {"/python3", "/python"}) {
      if (std::string path = program_file(directory + name); os::is_program(path)) return path;
    }
  }
  fail({"there is no Python on PATH.\nFix: name one with --python."});
}

Strings python_command(const std::string& program, std::string_view script,
                       const Strings& arguments) {
  Strings command = {program, "-c", concat({kPrelude, script})};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

Strings run_python_script(const std::string& program, std::string_view script,
                          const Strings& arguments, Variables variables) {
  Strings command = python_command(program, script, arguments);
  if (variables == Variables::kIgnored) command.insert(command.begin() + 1, "-E");
  const std::optional<os::Finished> finished = os::run(command);
  if (!finished || finished->exit_code != 0) reject_python(program);
  const std::vector<std::string_view> items = split(finished->output, std::string_view("\0", 1));
  return {items.begin(), items.end()};
}

void reject_python(const std::string& program) {
  fail({quote(program), " is not a working Python 3.\nFix: name one with --python."});
}

Strings locate_package(const std::string& python, const std::string& name) {
  const std::string program = find_python(python);
  Strings paths;
  for (std::string_view item : run_python_script(program, kLocateScript, {name})) {
    if (take_prefix(item, "found:")) paths.push_back(with_slashes(std::string(item)));
  }
  if (paths.empty()) {
    fail({"the package ", quote(name), " is not installed for ", printable(program),
          ".\nFix: check its name, or name another Python with --python."});
  }
  return paths;
}

}  // namespace torch_arch_guard
