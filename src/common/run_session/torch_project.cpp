#include "common/run_session/torch_project.hpp"

#include <algorithm>
#include <cstddef>

#include "common/pyenv/uv_command.hpp"
#include "common/run_session/cmake_project.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard {
namespace {

// Returns whether a TOML array of requirements names torch. `text` starts just after the array's
// opening bracket.
bool array_lists_torch(std::string_view text) {
  for (std::size_t at = 0; at < text.size() && text[at] != ']'; ++at) {
    const char c = text[at];
    if (c != '#' && c != '"' && c != '\'') continue;
    const std::size_t end = std::min(text.find(c == '#' ? '\n' : c, at + 1), text.size());
    if (c != '#' && is_for_torch(text.substr(at + 1, end - at - 1))) return true;
    at = end;
  }
  return false;
}

}  // namespace

bool lists_torch_as_build_requirement(std::string_view pyproject) {
  for (const std::string_view line : split(pyproject, "\r\n")) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos || trim(line.substr(0, equals)) != "requires") continue;
    std::string_view value = trim(pyproject.substr(line.data() - pyproject.data() + equals + 1));
    if (take_prefix(value, "[") && array_lists_torch(value)) return true;
  }
  return false;
}

bool builds_torch_extension(const std::string& directory) {
  const std::string script = directory.empty() ? "" : read_text(directory + "/setup.py");
  const bool is_guarded = contains(script, "torch_arch_guard") && !contains(script, "stable_abi");
  return is_guarded || contains(script, "utils.cpp_extension") ||
         contains(script, "import cpp_extension") || read_cmake_project(directory).requires_torch;
}

}  // namespace torch_arch_guard
