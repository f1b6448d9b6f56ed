#include "helper/intercept/cuda_sources.hpp"

#include <algorithm>
#include <cstddef>
#include <deque>
#include <filesystem>
#include <system_error>

#include "common/util/paths.hpp"
#include "common/util/strings.hpp"
#include "runtime/package/record.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

// Returns whether a directory with these entries is a Python environment or a CMake build tree.
bool is_environment_or_build(const Strings& names) {
  return std::any_of(names.begin(), names.end(), [](const std::string& name) {
    return is_one_of(name, {"pyvenv.cfg", "conda-meta", "CMakeCache.txt"});
  });
}

bool is_searched(const std::string& name, const std::string& path) {
  std::error_code ignored;
  return name[0] != '.' && name != "CMakeFiles" && !is_site_directory(name) &&
         std::filesystem::is_directory(std::filesystem::symlink_status(os::to_path(path), ignored));
}

}  // namespace

bool has_cuda_sources(const std::string& directory) {
  // A repository may hold a large data set, so the search is limited. It is breadth-first, which
  // usually reaches the sources before the data.
  constexpr std::size_t kMostNames = 50'000;
  if (directory.empty()) return false;
  std::size_t seen = 0;
  for (std::deque<std::string> queue = {directory}; !queue.empty() && seen < kMostNames;
       queue.pop_front()) {
    const std::string current = queue.front();
    const Strings names = os::names_in(current);
    if (current != directory && is_environment_or_build(names)) continue;
    seen += names.size();
    for (const std::string& name : names) {
      const std::string path = concat({current, "/", name});
      if (ends_with(name, ".cu")) return true;
      if (seen < kMostNames && is_searched(name, path)) queue.push_back(path);
    }
  }
  return false;
}

}  // namespace torch_arch_guard
