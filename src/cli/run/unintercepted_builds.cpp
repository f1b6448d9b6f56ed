#include "cli/run/unintercepted_builds.hpp"

#include "common/run_session/cmake_project.hpp"
#include "common/run_session/session.hpp"
#include "common/util/directories.hpp"
#include "runtime/support/os.hpp"
#include "runtime/support/shell.hpp"

namespace torch_arch_guard::run {

Strings unintercepted_cmake_builds(const Strings& directories, const std::string& session) {
  Strings notices;
  for (const std::string& directory : directories) {
    if (!os::exists(directory + "/CMakeCache.txt")) continue;
    // Configuring and Make both write into CMakeFiles, and Ninja writes to its log.
    const bool was_used = session::is_new(directory + "/CMakeFiles", session) ||
                          session::is_new(directory + "/CMakeFiles/cmake.check_cache", session) ||
                          session::is_new(directory + "/.ninja_log", session);
    if (!was_used || os::exists(directory + "/CMakeFiles/TorchArchGuard/entered")) continue;
    const CMakeCache cache = read_cmake_cache(directory);
    if (real_path(cache.build_directory) != directory) continue;
    const CMakeProject project = read_cmake_project(cache.source_directory);
    if (project.uses_arch_guard() || !(cache.found_torch || project.requires_torch)) continue;
    notices.push_back(concat(
        {"the CMake build in ", printable(directory), " uses torch, but run did not intercept it,",
         " so it was built as it would be without run.\n",
         "Fix: configure it with CMake 3.24 or newer, as run's own command, and build it again:\n",
         "  torch-arch-guard run -- cmake ", shell_quote(directory)}));
  }
  return notices;
}

}  // namespace torch_arch_guard::run
