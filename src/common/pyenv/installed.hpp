// This file reads which distributions a Python environment holds, and which installer manages each.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

enum class Installer : std::uint8_t { kPip, kUv, kConda };

/// Returns a distribution's name in lower case, with hyphens in place of underscores.
std::string normalized_name(std::string_view name);

/// Versions maps a distribution's normalized name to its version.
using Versions = std::map<std::string, std::string>;

/// Installed stores the distributions in a Python environment, and the installers that are
/// available for it.
struct Installed {
  Versions versions;
  std::map<std::string, Installer> installers;
  Versions conda_packages;
  Installer maker = Installer::kPip;  ///< the tool that created the environment
  bool has_pip = true;
  bool has_uv = true;
  /// Whether this is an externally managed system Python, into which pip and uv refuse to install.
  bool is_managed = false;
  /// The conda program to suggest: "conda", "mamba" or "micromamba"; empty if none was found.
  std::string conda = "conda";

  /// Returns the installer that installed a distribution. If that is unknown or the distribution is
  /// absent, returns the tool that created the environment.
  Installer installer_of(const std::string& name) const;
  std::string version_of(const std::string& name) const;
};

/// Reads the environment at `prefix`, whose sys.path is `sites`. The caller must set `is_managed`.
Installed read_installed(const std::string& prefix, const Strings& sites);

}  // namespace torch_arch_guard
