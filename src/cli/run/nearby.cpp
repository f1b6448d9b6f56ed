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
  constexpr std::size_t kMostDirectories = 300;
  constexpr std::size_t kMostNamesInOne = 500;
  constexpr int kDeepest = 3;
  std::error_code ignored;
  std::deque<std::pair<std::string, int>> queue = {{".", 0}};
  const auto add_named = [&](std::string_view word) {
    take_prefix(word, "-B");
    if (queue.size() < kMostDirectories &&
        fs::is_directory(os::to_path(std::string(word)), ignored)) {
      queue.emplace_back(word, kDeepest - 1);
    }
  };
  for (const std::string& word : command) {
    add_named(word);
    for (const std::string_view part : split(word, " \n\"';=")) add_named(part);  // of `sh -c`
  }
  std::set<std::string> found;
  for (; !queue.empty() && found.size() < kMostDirectories; queue.pop_front()) {
    const std::string directory =
        real_path(os::to_text(fs::absolute(os::to_path(queue.front().first), ignored)));
    const int depth = queue.front().second;
    const bool is_end =
        os::exists(directory + "/pyvenv.cfg") || os::exists(directory + "/CMakeCache.txt");
    if (!found.insert(directory).second || depth == kDeepest || (is_end && depth > 0)) continue;
    std::size_t names = 0;
    for (fs::directory_iterator entry(os::to_path(directory), ignored), end;
         entry != end && names++ < kMostNamesInOne; entry.increment(ignored)) {
      if (entry->path().filename() == ".git" || entry->is_symlink(ignored)) continue;
      if (entry->is_directory(ignored)) queue.emplace_back(os::to_text(entry->path()), depth + 1);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace torch_arch_guard::run
