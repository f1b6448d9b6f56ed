#include "cli/doctor/checks/symbol_versions.hpp"

#include "cli/doctor/checks/library_path.hpp"
#include "cli/doctor/checks/restore_library.hpp"
#include "common/pyenv/installers.hpp"
#include "common/toolchain/nvidia_libraries.hpp"
#include "common/util/directories.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Returns whether the directory belongs to conda. If this Python is not conda's, the answer comes
// from the directory's name, because a log may come from another environment.
bool is_conda_directory(const PythonEnvironment& python, const std::string& directory) {
  if (python.installed.maker == Installer::kConda)
    return starts_with(directory, python.prefix + "/");
  return contains(directory, "conda") || contains(directory, "mamba") ||
         contains(directory, "miniforge");
}

std::string preload_conda_libstdcxx(const PythonEnvironment& python) {
  const std::string prefix = python.installed.maker == Installer::kConda
                                 ? shell_quote(python.prefix, Shell::kPosix)
                                 : "\"$CONDA_PREFIX\"";
  return command_line({"export LD_PRELOAD=", prefix, "/lib/libstdc++.so.6"});
}

}  // namespace

std::string symbol_version_fix(const Environment& env, const UnmetImport& unmet,
                               const std::string& rebuild) {
  if (is_cuda_library(name_of(unmet.provider))) return restore_library(env, unmet.provider);
  if (unmet.is_glibc_version()) return rebuild;
  const std::string directory = directory_of(unmet.provider);
  if (!directory.empty() && !is_in_system_directory(directory) &&
      is_on_library_path(env, directory) && !starts_with(directory, env.python.prefix)) {
    return "Take that directory off LD_LIBRARY_PATH:" + remove_from_library_path(env, directory);
  }
  const std::string install = conda_lines(env, from_conda_forge({"libstdcxx-ng"}));
  if (is_conda_directory(env.python, directory))
    return "Update conda's copy of the C++ library:" + install;
  return concat(
      {rebuild, "\nOr, in a conda environment, use a newer C++ library than the system's:", install,
       preload_conda_libstdcxx(env.python)});
}

}  // namespace torch_arch_guard::doctor
