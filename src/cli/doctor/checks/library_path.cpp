#include "cli/doctor/checks/library_path.hpp"

#include <algorithm>
#include <string_view>

#include "common/util/shell_commands.hpp"

namespace torch_arch_guard::doctor {
namespace {

bool is_same_directory(std::string_view entry, std::string_view directory) {
  return trim(entry, "/") == trim(directory, "/");
}

}  // namespace

bool is_on_library_path(const Environment& env, const std::string& directory) {
  return std::any_of(env.library_path.begin(), env.library_path.end(),
                     [&](const std::string& entry) { return is_same_directory(entry, directory); });
}

std::string remove_from_library_path(const Environment& env, const std::string& directory) {
  Strings kept;
  for (const std::string& entry : env.library_path) {
    if (!is_same_directory(entry, directory) && entry != ".") kept.push_back(entry);
  }
  if (kept.empty()) return unset_lines("LD_LIBRARY_PATH");
  return set_lines("LD_LIBRARY_PATH", join(kept, ":"));
}

}  // namespace torch_arch_guard::doctor
