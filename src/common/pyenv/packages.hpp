#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/pyenv/origin.hpp"
#include "common/pyenv/python_environment.hpp"
#include "common/util/strings.hpp"

/// Finds the shared libraries of installed packages.
namespace torch_arch_guard {

struct InstalledPackage {
  std::string name;       ///< as it is imported
  std::string directory;  ///< where it is installed; the file itself for a lone module
  Strings libraries;
  Origin origin = {};  ///< once `origin_of` has been asked

  bool is_in_site_packages() const;
};

/// Whether a top package comes with torch, and so is nobody's extension.
inline bool comes_with_torch(std::string_view name) {
  return is_one_of(name, {"torch", "functorch", "nvidia"});
}

/// Those with libraries, but for torch and NVIDIA's own. Modules for another Python are left out.
std::vector<InstalledPackage> installed_packages(const PythonEnvironment& python);

/// Those in one directory, such as the current one, that is no site-packages.
std::vector<InstalledPackage> packages_in(const std::string& directory, Version python);

/// A package, a dotted module name, or a path. Throws Error if there is no such thing.
InstalledPackage named_package(const PythonEnvironment& python, const std::string& name);

struct SiteEntry {
  std::string site;  ///< with its last slash
  std::string path;
  std::string name;  ///< as it is imported
};
/// The top package or lone module of site-packages that a path lies in. No I/O.
std::optional<SiteEntry> top_in_site(const std::string& path);
/// Whether a path is among the libraries of the Linux distribution. No I/O.
bool is_in_system_directory(const std::string& path);
/// Whether it lies where things are installed, and so in no project's own directory. No I/O.
bool is_in_installation(const std::string& path);

/// The outermost directory with an __init__.py around a file; the file itself if there is none.
std::string top_package_of(std::string path);

/// The top package that a library lies in, with that library first. One that lies in none comes
/// with its variants beside it, such as ops_sm80 and ops_sm90.
InstalledPackage package_around(const std::string& library, Version python);

/// The .dist-info directory that lists it; empty if there is none.
std::string record_of(const InstalledPackage& package);

}  // namespace torch_arch_guard
