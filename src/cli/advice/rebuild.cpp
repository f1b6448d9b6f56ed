// This file formats the commands that rebuild or reinstall an extension package.

#include "cli/advice/published_wheels.hpp"
#include "cli/advice/remedy_commands.hpp"
#include "cli/advice/torch_builds.hpp"
#include "common/pyenv/installers.hpp"
#include "common/util/strings.hpp"
#include "runtime/package/install_options.hpp"

namespace torch_arch_guard {
namespace {

// Returns advice to install torch and its companion package together, in matching versions.
std::string install_pair(const Setup& setup) {
  return "Install a matching pair. " + install_torch(setup);
}

std::string reinstall_condas_companion(const Setup& setup, const std::string& name,
                                       const TorchBuild& build, const std::string& version) {
  const std::string spec = concat({name, "=", version, conda_forge_variant(build.cuda)});
  const auto format_command = [&](Shell shell) {
    std::string install = conda_command(
        setup.python, "install", from_conda_forge({kCondaReinstall, spec}), build.cuda, shell);
    if (setup.python.installed.installer_of(name) == Installer::kConda) return install;
    const WheelInstaller pip = wheel_installer(&setup.python, name, shell);
    return in_sequence(concat({pip.uninstall(), " ", name}), install, shell);
  };
  return command_lines(format_command, setup.machine.platform);
}

// Returns advice to install the torchvision or torchaudio that was released with the installed
// torch.
std::string reinstall_companion(const Setup& setup, const std::string& name) {
  const Libtorch torch = setup.torch.value_or(Libtorch());
  const std::string release = torch.release.text.substr(0, torch.release.text.find('+'));
  const std::string_view variant = after(torch.release.text, "+");
  const bool is_forges = setup.python.has_conda_forge_torch();
  // PyTorch's official wheels do not load into a torch that was built with the other C++ ABI.
  if (!is_forges && setup.python.cpu == "x86_64" &&
      setup.torch_cxx11_abi == !official_cxx11_abi(torch)) {
    return install_pair(setup);
  }
  const std::string start = "Install the build that was released with this torch:";
  for (const TorchBuild& build : torch_builds()) {
    const std::string match = companion_for(build, name, release);
    const std::string& own = build.torch.release.text;
    const bool is_release = release.find_first_not_of("0123456789.") == std::string::npos;
    const bool fits = is_forges ? release == own || starts_with(release, own + ".post")
                                : is_release && torch.release.version() == build.release();
    if (match.empty() || !fits ||
        build.publisher != (is_forges ? Publisher::kCondaForge : Publisher::kPypi)) {
      continue;
    }
    if (is_forges) {
      if (build.cuda != torch.cuda) continue;
      return start + reinstall_condas_companion(setup, name, build, match);
    }
    const bool on_pypi = setup.machine.platform == Platform::kLinux && build.cuda == torch.cuda;
    if (!on_pypi && variant.empty()) break;
    Strings arguments = {concat({name, "==", match})};
    if (!on_pypi) arguments = followed_by(arguments, index_arguments(build.release(), variant));
    return start + wheel_lines(setup, name, Reinstall::kAlone, arguments);
  }
  return install_pair(setup);
}

// Returns advice to install a published wheel instead of rebuilding, or "" if no wheel fits.
std::string offer_wheel(const Setup& setup, const InstalledPackage& package) {
  const Origin& origin = package.origin;
  const std::optional<PublishedWheel> wheel = published_wheel(setup, origin);
  if (!wheel) return "";
  Strings arguments = {"--only-binary", ":all:", concat({origin.name, "==", wheel->version})};
  if (!wheel->page.empty())
    arguments = followed_by(arguments, {"--no-index", "--find-links", wheel->page});
  return concat({"Install the wheel that the project publishes for this torch:",
                 wheel_lines(setup, origin.name, Reinstall::kAlone, arguments),
                 "\nOr, failing that: "});
}

// Returns the rebuild commands for Windows, where `run` is not available.
std::string rebuild_on_windows(const Setup& setup, const InstalledPackage& package,
                               const Images& archs) {
  const bool is_directory = source_arguments(package.origin, Shell::kCmd).empty();
  const auto format_command = [&](Shell shell) {
    const WheelInstaller pip = wheel_installer(&setup.python, package.origin.name, shell);
    const std::string source = !is_directory ? source_arguments(package.origin, shell)
                               : package.is_in_site_packages() ? "."
                                                               : "-e .";
    const std::string command = source_install_command(
        setup, pip.reinstall(), concat({trim(kNoCachedWheel), " ", source}), archs, shell);
    return pip.prepared(is_directory ? after_deleting("build", command, shell) : command);
  };
  return concat({"Build ", printable(package.name),
                 is_directory ? " again, in its source directory:" : " again:",
                 command_lines(format_command, Platform::kWindows)});
}

}  // namespace

std::string under_run(const Setup& setup, std::string_view command, const Images& archs,
                      Shell shell) {
  const std::string list = torch_arch_list(archs);
  if (setup.has_run()) {
    return concat({run_prefix(archs.empty() ? "" : shell_quote(list, shell)), command});
  }
  return archs.empty() ? std::string(command)
                       : with_variable("TORCH_CUDA_ARCH_LIST", list, command, shell);
}

std::string source_install_command(const Setup& setup, std::string_view install,
                                   std::string_view source, const Images& archs, Shell shell) {
  return under_run(setup, concat({install, " ", isolation_flag(setup.has_run()), source}), archs,
                   shell);
}

std::string rebuild(const Setup& setup, const InstalledPackage& package, const Images& archs) {
  if (is_companion(setup, package)) {
    return archs.empty() ? reinstall_companion(setup, package.name) : install_pair(setup);
  }
  if (!setup.has_run()) return rebuild_on_windows(setup, package, archs);
  const Origin& origin = package.origin;
  const auto quoted = [](std::string_view text) { return shell_quote(text, Shell::kPosix); };
  const std::string name = printable(package.name);
  if (!origin.jit_files.empty()) {
    // Only the files are deleted, because their directory may also hold the sources.
    std::string remove = "rm";
    for (const std::string& file : origin.jit_files) append(remove, {" ", quoted(file)});
    return concat({"Delete the build of ", name,
                   ", and start your program again under run:", command_line({remove})});
  }
  const WheelInstaller pip = wheel_installer(&setup.python, origin.name, Shell::kPosix);
  const std::string reinstall = pip.reinstall() + kNoCachedWheel;
  const std::string note = new_environment_note(setup.python);
  const auto fix = [&](std::string_view where, std::string_view before,
                       const std::string& command) {
    const std::string whole = concat({before, under_run(setup, command, archs, Shell::kPosix)});
    return concat({"Build ", name, " again", where, ":", command_line({pip.prepared(whole)}),
                   note.empty() ? "" : "\n", note});
  };
  if (const std::string source = source_arguments(origin, Shell::kPosix); !source.empty()) {
    return offer_wheel(setup, package) +
           fix(origin.url.empty() ? ", from a clone of that version if the index has no source"
                                  : "",
               "", reinstall + source);
  }
  const std::string editable = pip.install + kNoDependencies + "-e .";
  if (origin.project.empty()) {
    return (origin.is_wheel_file ? offer_wheel(setup, package) : "") +
           fix(", in its source directory", "",
               package.is_in_site_packages() ? reinstall + "." : editable);
  }
  const std::string enter = concat({"cd ", quoted(origin.project), " && "});
  if (!origin.has_setup_py) return fix("", enter, editable);
  const std::string build = quoted(setup.python.executable) + kBuildInPlace;
  return concat({"Build ", name,
                 " again:", command_line({enter, under_run(setup, build, archs, Shell::kPosix)})});
}

}  // namespace torch_arch_guard
