#include "doctor/symbol_versions.hpp"

#include "doctor/library_path.hpp"
#include "doctor/restore_library.hpp"
#include "host/folders.hpp"
#include "host/installers.hpp"
#include "host/nvidia_libraries.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Outside a conda environment, only the folder's name can tell: a log may be of another one.
bool is_condas(const PythonEnvironment& python, const std::string& folder) {
  if (python.installed.maker == Installer::kConda) return starts_with(folder, python.prefix + "/");
  return contains(folder, "conda") || contains(folder, "mamba") || contains(folder, "miniforge");
}

std::string preload_condas(const PythonEnvironment& python) {
  const std::string prefix = python.installed.maker == Installer::kConda
                                 ? shell_word(python.prefix, Shell::kPosix)
                                 : "\"$CONDA_PREFIX\"";
  return command_line({"export LD_PRELOAD=", prefix, "/lib/libstdc++.so.6"});
}

}  // namespace

std::string get_symbol_version(const Environment& env, const Unmet& unmet,
                               const std::string& rebuild) {
  if (is_cuda_library(name_of(unmet.provider))) return restore_library(env, unmet.provider);
  if (unmet.is_of_glibc()) return rebuild;
  const std::string folder = folder_of(unmet.provider);
  if (!folder.empty() && !is_in_system_folder(folder) && is_on_library_path(env, folder) &&
      !starts_with(folder, env.python.prefix)) {
    return "Take that folder off LD_LIBRARY_PATH:" + without_folder(env, folder);
  }
  const std::string install = conda_lines(env, from_forge({"libstdcxx-ng"}));
  if (is_condas(env.python, folder)) return "Update conda's copy of the C++ library:" + install;
  return concat(
      {rebuild, "\nOr, in a conda environment, use a newer C++ library than the system's:", install,
       preload_condas(env.python)});
}

}  // namespace torch_arch_guard::doctor
