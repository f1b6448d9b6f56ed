#include "helper/launcher/project_files.hpp"

#include <cstddef>
#include <set>

#include "common/util/directories.hpp"
#include "common/util/linux_system.hpp"
#include "helper/header_pruning/tokens.hpp"
#include "helper/header_pruning/unit.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::compile {

bool any_project_file(const Command& command, const std::string& torch,
                      const std::function<bool(std::string_view)>& predicate) {
  constexpr std::size_t kMaxFiles = 200;
  Strings directories = {""};
  for (std::string_view flag : command.flags) {
    const bool is_in_site_packages = starts_with(after(flag, "-I"), directory_of(torch));
    if (take_prefix(flag, "-I") && !is_in_site_packages) directories.emplace_back(flag);
  }
  std::set<std::string> seen = {command.source};
  for (Strings unread = {command.source}; !unread.empty() && seen.size() < kMaxFiles;) {
    const std::string text = read_file(unread.back());
    directories[0] = directory_of(real_path(unread.back()));
    unread.pop_back();
    if (predicate(text)) return true;
    pruning::Tokenizer tokens(text);
    for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
      if (!pruning::is_directive(token) || !contains(token, "\"")) continue;
      const std::string_view name = pruning::included_name(token);
      for (const std::string& directory : name.empty() ? Strings() : directories) {
        const std::string path = concat({directory, "/", name});
        if (!os::exists(path)) continue;
        if (seen.insert(real_path(path)).second) unread.push_back(path);
        break;
      }
    }
  }
  return false;
}

}  // namespace torch_arch_guard::compile
