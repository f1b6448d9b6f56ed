#include "doctor/library_path.hpp"

#include <algorithm>
#include <string_view>

#include "host/commands.hpp"

namespace torch_arch_guard::doctor {
namespace {

bool names_folder(std::string_view entry, std::string_view folder) {
  return trim(entry, "/") == trim(folder, "/");
}

}  // namespace

bool is_on_library_path(const Environment& env, const std::string& folder) {
  return std::any_of(env.library_path.begin(), env.library_path.end(),
                     [&](const std::string& entry) { return names_folder(entry, folder); });
}

std::string without_folder(const Environment& env, const std::string& folder) {
  Strings kept;
  for (const std::string& entry : env.library_path) {
    if (!names_folder(entry, folder) && entry != ".") kept.push_back(entry);
  }
  if (kept.empty()) return unset_lines("LD_LIBRARY_PATH");
  return set_lines("LD_LIBRARY_PATH", join(kept, ":"));
}

}  // namespace torch_arch_guard::doctor
