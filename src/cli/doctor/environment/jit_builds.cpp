#include "cli/doctor/environment/jit_builds.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <system_error>

#include "common/util/directories.hpp"
#include "common/util/paths.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard::doctor {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) { return os::environment(name).value_or(""); }

// Returns the cache directory of JIT builds, following _get_build_directory in
// torch.utils.cpp_extension. Before torch 1.10, all Python versions shared one directory.
std::string jit_root(const PythonEnvironment& python, const Libtorch& torch) {
  if (const std::string named = variable("TORCH_EXTENSIONS_DIR"); !named.empty()) return named;
  const std::string cache = variable("XDG_CACHE_HOME");
  std::string root = (cache.empty() ? variable("HOME") + "/.cache" : cache) + "/torch_extensions";
  if (torch.release.version().value_or(Version{2}) < Version{1, 10}) return root;
  return concat({root, "/py", version_digits(python.version),
                 torch.cuda ? "_cu" + version_digits(*torch.cuda) : "_cpu"});
}

long long idle_minutes(const std::string& directory) {
  auto idle = std::chrono::minutes::max();
  for (const std::string& path : entries_of(directory)) {
    std::error_code error;
    const auto written = fs::last_write_time(os::to_path(path), error);
    if (error) continue;
    idle = std::min(idle, std::chrono::duration_cast<std::chrono::minutes>(
                              fs::file_time_type::clock::now() - written));
  }
  return idle.count();
}

}  // namespace

JitBuilds find_jit_builds(const PythonEnvironment& python, const Libtorch& torch) {
  const bool locks_outlive_process =
      !contains(read_text(python.torch + "/utils/cpp_extension.py"), "FileLock(");
  JitBuilds builds;
  for (const std::string& directory : entries_of(jit_root(python, torch))) {
    // Builds under `run` or through the drop-ins have one subdirectory for each kind of GPU.
    for (const std::string& inner : followed_by({directory}, entries_of(directory))) {
      const std::string lock = inner + "/lock";
      if (locks_outlive_process && os::exists(lock))
        builds.locks.push_back({lock, idle_minutes(inner)});
    }
    const std::string library = concat({directory, "/", name_of(directory), ".so"});
    if (os::exists(library)) builds.packages.push_back({name_of(directory), library, {library}});
  }
  return builds;
}

}  // namespace torch_arch_guard::doctor
