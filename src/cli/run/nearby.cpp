#include "cli/run/nearby.hpp"

#include <cstddef>
#include <deque>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "common/util/directories.hpp"
#include "common/util/paths.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::run {

Strings nearby_directories(const Strings& command) {
  namespace fs = std::filesystem;
  constexpr std::size_t kMaxDirectories = 300;
  constexpr std::size_t kMaxEntriesPerDirectory = 500;
  constexpr int kMaxDepth = 3;
  std::error_code ignored;
  std::deque<std::pair<std::string, int>> queue = {{".", 0}};
  const auto add_named = [&](std::string_view argument) {
    take_prefix(argument, "-B");
    if (queue.size() < kMaxDirectories &&
        fs::is_directory(os::to_path(std::string(argument)), ignored)) {
      queue.emplace_back(argument, kMaxDepth - 1);
    }
  };
  for (const std::string& argument : command) {
    add_named(argument);
    // An argument may be a whole script, as with `sh -c`, so each of its parts is tried too.
    for (const std::string_view part : split(argument, " \n\"';=")) add_named(part);
  }
  std::set<std::string> found;
  for (; !queue.empty() && found.size() < kMaxDirectories; queue.pop_front()) {
    const std::string directory =
        real_path(os::to_text(fs::absolute(os::to_path(queue.front().first), ignored)));
    const int depth = queue.front().second;
    const bool is_leaf =
        os::exists(directory + "/pyvenv.cfg") || os::exists(directory + "/CMakeCache.txt");
    if (!found.insert(directory).second || depth == kMaxDepth || (is_leaf && depth > 0)) continue;
    std::size_t names = 0;
    for (fs::directory_iterator entry(os::to_path(directory), ignored), end;
         entry != end && names++ < kMaxEntriesPerDirectory; entry.increment(ignored)) {
      if (entry->path().filename() == ".git" || entry->is_symlink(ignored)) continue;
      if (entry->is_directory(ignored)) queue.emplace_back(os::to_text(entry->path()), depth + 1);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace torch_arch_guard::run
