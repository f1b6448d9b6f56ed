#include "run/unreached_builds.hpp"

#include "host/cmake_project.hpp"
#include "host/folders.hpp"
#include "host/session.hpp"
#include "runtime/support/os.hpp"
#include "runtime/support/shell.hpp"

namespace torch_arch_guard::run {

Strings unreached_cmake_builds(const Strings& folders, const std::string& session) {
  Strings notices;
  for (const std::string& folder : folders) {
    if (!os::exists(folder + "/CMakeCache.txt")) continue;
    // A configure writes into CMakeFiles, and so does Make. Ninja writes its log.
    const bool was_used = session::is_new(folder + "/CMakeFiles", session) ||
                          session::is_new(folder + "/CMakeFiles/cmake.check_cache", session) ||
                          session::is_new(folder + "/.ninja_log", session);
    if (!was_used || os::exists(folder + "/CMakeFiles/TorchArchGuard/entered")) continue;
    const CMakeCache cache = read_cmake_cache(folder);
    if (real_path(cache.build_folder) != folder) continue;
    const CMakeProject project = read_cmake_project(cache.source_folder);
    if (project.uses_arch_guard() || !(cache.found_torch || project.requires_torch)) continue;
    notices.push_back(concat(
        {"the CMake build in ", printable(folder),
         " uses torch, but run did not reach it, so it was built as it would be without run.\n",
         "Fix: configure it with CMake 3.24 or newer, as run's own command, and build it again:\n",
         "  torch-arch-guard run -- cmake ", shell_word(folder)}));
  }
  return notices;
}

}  // namespace torch_arch_guard::run
