#include "common/pyenv/packaging_tools.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "common/pyenv/uv_command.hpp"
#include "common/util/directories.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard {
namespace {

struct Invocation {
  std::string tool;  // "pip" for `pip3`, `python .../pip3.11` and `python -m pip`
  Strings arguments;
};

Invocation invocation_of(const Strings& argv) {
  auto word = argv.begin();
  if (starts_with(name_of(*word), "python")) {
    for (++word; word != argv.end() && starts_with(*word, "-"); ++word) {
      if (starts_with(*word, "-m") && *word != "-m")
        return {word->substr(2), {word + 1, argv.end()}};
      if (is_one_of(*word, {"-W", "-X"}) && word + 1 != argv.end()) ++word;
    }
  }
  if (word == argv.end()) return {};
  const std::string name(trim(name_of(*word), "0123456789."));
  // pip starts itself through this script when it installs a build's requirements, or is given
  // --python.
  return {name == "__pip-runner__.py" ? "pip" : name, {word + 1, argv.end()}};
}

std::string first_of(const Strings& arguments, Pieces wanted) {
  const auto found = std::find_if(arguments.begin(), arguments.end(),
                                  [&](const std::string& word) { return is_one_of(word, wanted); });
  return found == arguments.end() ? "" : *found;
}

}  // namespace

bool is_installer(const Strings& argv) {
  return is_one_of(invocation_of(argv).tool, {"pip", "uv"});
}

bool makes_wheel_for_elsewhere(const std::vector<Strings>& ancestors) {
  // Installers also run `setup.py bdist_wheel`, so that command decides the answer only if no
  // packaging tool started it. Otherwise the nearest such tool decides.
  bool is_bdist = false;
  for (const Strings& argv : ancestors) {
    const auto [tool, arguments] = invocation_of(argv);
    if (const std::optional<UvCommand> uv = parse_uv_command(argv)) {
      return uv->action == "build" || (uv->action == "run" && is_bdist);
    }
    if (tool == "pip") return first_of(arguments, {"wheel", "install", "download"}) == "wheel";
    const bool is_python = starts_with(name_of(argv[0]), "python");
    if (is_python && is_one_of(tool, {"build", "pyproject-build"})) return true;
    if (is_one_of(tool, {"poetry", "pdm", "hatch"}) && !is_bdist) {
      return first_of(arguments, {"build", "install", "add", "sync", "run"}) == "build";
    }
    is_bdist = is_bdist ||
               (is_python && !first_of(arguments, {"bdist_wheel", "bdist_egg", "bdist"}).empty());
  }
  return is_bdist;
}

}  // namespace torch_arch_guard
