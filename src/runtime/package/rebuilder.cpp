#include "runtime/package/rebuilder.hpp"

#include "runtime/package/install_options.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

std::string rebuild_command(const Rebuilder& how, const std::string& arch_list, Shell shell) {
  std::string command = shell_program(how.python, shell) + kBuildInPlace;
  if (how.setup_directory.empty()) {
    command = concat({install_command_start(how.python, how.by_uv, shell), kNoDependencies,
                      reinstall_flag(how.by_uv), kNoCachedWheel, isolation_flag(how.under_run),
                      source_arguments(how.record, shell)});
  }
  if (how.under_run) {
    command =
        concat({run_prefix(arch_list.empty() ? "" : concat({"\"", arch_list, "\""})), command});
  } else if (!arch_list.empty() && shell == Shell::kPosix) {
    command = concat({"TORCH_CUDA_ARCH_LIST=\"", arch_list, "\" ", command});
  } else if (!arch_list.empty()) {
    command = with_variable("TORCH_CUDA_ARCH_LIST", arch_list, command, shell);
  }
  if (how.setup_directory.empty()) return command;
  return in_sequence(concat({shell == Shell::kCmd ? "cd /d " : "cd ",
                             shell_quote(shell_path(how.setup_directory, shell), shell)}),
                     command, shell);
}

}  // namespace

std::string Rebuilder::title(const std::string& module) const {
  return record.name.empty() ? module : printable(concat({record.name, " ", record.version}));
}

std::string Rebuilder::lines(const std::string& arch_list, Platform platform) const {
  if (platform == Platform::kLinux) {
    return "\n  " + printable(rebuild_command(*this, arch_list, Shell::kPosix));
  }
  return windows_lines(rebuild_command(*this, arch_list, Shell::kCmd),
                       rebuild_command(*this, arch_list, Shell::kPowerShell));
}

DirectoryKind kind_of_directory(const std::string& directory) {
  const auto has = [&](const char* file) { return os::exists(concat({directory, file})); };
  if (has("/CMakeCache.txt") || has("/build.ninja") || is_site_directory(directory) ||
      ends_with(directory, "/build")) {
    return DirectoryKind::kOutput;
  }
  if (has("/setup.py")) return DirectoryKind::kSetupPy;
  return has("/pyproject.toml") ? DirectoryKind::kPyproject : DirectoryKind::kPlain;
}

std::optional<Rebuilder> find_rebuilder(const std::string& module, const std::string& python,
                                        bool under_run) {
  if (python.empty()) return std::nullopt;
  Rebuilder found = {with_slashes(python), under_run};
  for (std::size_t end = module.rfind('/'); end != std::string::npos && end > 0;
       end = module.rfind('/', end - 1)) {
    const std::string directory = module.substr(0, end);
    const std::string record = find_dist_info(directory, module.substr(end + 1) + ",");
    if (!record.empty()) {
      found.record = read_record(record);
      if (found.record.is_wheel_file || is_missing_local_path(found.record.url)) break;
      // The installer that the .dist-info directory names is assumed to be still available.
      // `doctor` checks that, but an import should not search for programs.
      found.by_uv = installer_in(record) == "uv";
      return found;
    }
    const DirectoryKind kind = kind_of_directory(directory);
    if (kind == DirectoryKind::kPlain) continue;
    if (kind != DirectoryKind::kSetupPy) break;
    found.setup_directory = directory;
    return found;
  }
  return std::nullopt;
}

}  // namespace torch_arch_guard
