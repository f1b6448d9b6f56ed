#pragma once

#include <optional>
#include <string>
#include <vector>

#include "doctor/loader.hpp"
#include "host/packages.hpp"
#include "inspect/file_code.hpp"

/// Reads the packages that link torch or hold GPU code.
namespace torch_arch_guard::doctor {

struct ExtensionFile {
  std::string path;
  std::string damage;  ///< why it cannot be read; empty if it can
  bool links_torch = false;
  bool checks_itself = false;  ///< it has TorchArchGuard's import hook
  bool is_variant = false;
  std::optional<Version> cudart;
  std::optional<bool> cxx11_abi;  ///< of its calls into torch; empty if none passes a string
  std::vector<Missing> missing_libraries;
  Strings missing_symbols;  ///< of torch's; mangled
  Contents code;
};

struct Extension : InstalledPackage {
  std::vector<ExtensionFile> files = {};
  Package code = {};  ///< of all the files

  bool links_torch() const;
};

bool is_torch_library(std::string_view name);

/// `process` has imported torch, if there is one. Packages of no interest are left out. With
/// `named`, somebody asked about these packages, so all of their files are of interest.
std::vector<Extension> read_extensions(const std::vector<InstalledPackage>& packages,
                                       const Loader& process, bool named);

}  // namespace torch_arch_guard::doctor
