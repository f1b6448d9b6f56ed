#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/advice/advise.hpp"
#include "common/pyenv/packages.hpp"
#include "runtime/verdict/remedy.hpp"

/// Remedies as commands for one Python environment: a sentence, then each command on an indented
/// line, for each of the platform's shells. No I/O.
namespace torch_arch_guard {

/// Where the commands will be pasted.
struct Setup {
  PythonEnvironment python;
  Machine machine;
  std::optional<Libtorch> torch;
  std::optional<bool> torch_cxx11_abi;  ///< its _GLIBCXX_USE_CXX11_ABI; empty if that was not read

  bool has_run() const { return machine.platform != Platform::kWindows; }
  /// Null unless torch is a CUDA build.
  const Libtorch* cuda_torch() const {
    return torch && torch->has_cuda_library ? &*torch : nullptr;
  }
};

/// `package` is the one that was judged; it is not read for a remedy that concerns torch alone.
std::string fix_commands(const Remedy& remedy, const Setup& setup, const InstalledPackage& package);

/// PyTorch releases two packages with torch. PyPI has them for one CUDA only, and no source.
bool is_companion(const Setup& setup, const InstalledPackage& package);

enum class Reinstall : std::uint8_t {
  kNo,
  kAlone,          ///< whatever is there, and without touching what they depend on
  kAndAddMissing,  ///< and then install those of their dependencies that are not there
  kWithDependencies,
};
/// The lines that give `words` to the installer of the distribution `name`, or to conda.
std::string wheel_lines(const Setup& setup, const std::string& name, Reinstall reinstall,
                        const Strings& words);
std::string conda_lines(const Setup& setup, const Strings& words);
/// Either, for a requirement such as "numpy<2".
std::string requirement_lines(const Setup& setup, const std::string& requirement);

Advice advice_for(const Setup& setup);
/// The best torch for this machine.
std::string install_torch(const Setup& setup);
/// The installed version, where that serves; else the best.
std::string reinstall_torch(const Setup& setup);
/// `command`, as `run` would start it. Windows has no `run`, so there a variable names any archs.
std::string under_run(const Setup& setup, std::string_view command, const Images& archs,
                      Shell shell);
/// The same for an installer's command that builds `source` against the installed torch.
std::string building(const Setup& setup, std::string_view install, std::string_view source,
                     const Images& archs, Shell shell);
/// Builds the installed version of a package anew for the installed torch, and for `archs` if there
/// are any. A published wheel that fits comes first.
std::string rebuild(const Setup& setup, const InstalledPackage& package, const Images& archs = {});

}  // namespace torch_arch_guard
