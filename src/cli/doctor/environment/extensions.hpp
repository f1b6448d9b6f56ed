#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/doctor/loader/linking.hpp"
#include "cli/doctor/loader/loader.hpp"
#include "cli/inspect/file_code.hpp"
#include "common/pyenv/packages.hpp"

/// Reads the packages that link torch or hold GPU code.
namespace torch_arch_guard::doctor {

/// What sources raise in the #else of their WITH_CUDA.
constexpr std::string_view kCpuBuildsComplaints[] = {
    "not compiled with GPU", "not compiled with CUDA", "compiled without CUDA",
    "compiled without GPU support"};

/// Whether importing the file runs TorchArchGuard's import hook.
bool checks_itself(const Contents& file);

struct ExtensionFile {
  std::string path;
  std::string damage;  ///< why it cannot be read; empty if it can
  bool links_torch = false;
  bool checks_itself = false;
  bool is_variant = false;
  bool minds_other_torch = false;  ///< only asked of a file with a manifest
  std::optional<Version> cudart;
  std::optional<bool> cxx11_abi;  ///< of its calls into torch; empty if none passes a string
  std::vector<Missing> missing_libraries;
  Strings missing_symbols;  ///< of torch's; mangled
  std::vector<Unmet> unmet_versions;
  bool says_it_lacks_cuda =
      false;  ///< it has no kernels, and holds the complaint of a CPU-only build
  Contents code;
};

struct Extension : InstalledPackage {
  std::vector<ExtensionFile> files = {};
  Package code = {};  ///< of all the files
  /// Nothing says that a program needs it to work: an old just-in-time build, say.
  bool may_be_unused = false;

  bool links_torch() const;
};

/// Reads the GPU code of the file at `file.path` into `file.code`, or else sets `file.damage`.
void read_code(ExtensionFile& file);

/// Returns the GPU code of all of an extension's files, as the one package that a verdict is about.
Package code_in(const Extension& extension);

/// Which files count, beyond those that link torch and Python modules with GPU code.
struct Interest {
  bool in_all = false;           ///< somebody asked about these packages
  bool in_any_gpu_code = false;  ///< else only in that of packages that require torch
  Strings file_names = {};       ///< these were loaded, so they are no mere variants
};

/// `process` has imported torch, if there is one. Packages of no interest are left out.
std::vector<Extension> read_extensions(const std::vector<InstalledPackage>& packages,
                                       const Loader& process, Linker& linker,
                                       const Interest& interest);

}  // namespace torch_arch_guard::doctor
