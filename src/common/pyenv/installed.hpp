#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "runtime/support/text.hpp"

/// What an environment holds, and which program installs into it.
namespace torch_arch_guard {

enum class Installer : std::uint8_t { kPip, kUv, kConda };

/// A distribution's name in lower case and with hyphens.
std::string normal_name(std::string_view name);

/// From such a name to a version.
using Versions = std::map<std::string, std::string>;

struct Installed {
  Versions versions;
  std::map<std::string, Installer> installers;
  Versions conda_packages;
  Installer maker = Installer::kPip;  ///< of the environment
  bool has_pip = true;
  bool has_uv = true;
  bool is_managed = false;      ///< the system's own, into which pip and uv refuse to install
  std::string conda = "conda";  ///< or mamba or micromamba; empty if none is there

  /// What installed the distribution; if it is not there, what would.
  Installer installer_of(const std::string& name) const;
  std::string version_of(const std::string& name) const;
};

/// `sites` is sys.path. Whether the Python is managed is not for this to say.
Installed read_installed(const std::string& prefix, const Strings& sites);

}  // namespace torch_arch_guard
