// This file finds installed Python packages and the shared libraries in them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/pyenv/origin.hpp"
#include "common/pyenv/python_environment.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard {

/// InstalledPackage stores the location of a Python package and the paths of its shared libraries.
struct InstalledPackage {
  std::string name;       ///< the import name
  std::string directory;  ///< the package's directory, or the file of a single-file module
  Strings libraries;
  Origin origin = {};  ///< empty until the caller stores the result of `origin_of` here

  bool is_in_site_packages() const;
};

/// Returns whether a top-level package is installed as part of torch, and so is not an extension.
inline bool comes_with_torch(std::string_view name) {
  return is_one_of(name, {"torch", "functorch", "nvidia"});
}

/// Returns the environment's packages that contain shared libraries, except torch and NVIDIA's
/// packages. Modules built for another Python version are left out.
std::vector<InstalledPackage> installed_packages(const PythonEnvironment& python);

/// Returns the packages with shared libraries in one directory outside site-packages, such as the
/// current directory.
std::vector<InstalledPackage> packages_in(const std::string& directory, Version python);

/// Finds a package by its name, a dotted module name or a path. Throws Error if it does not exist.
InstalledPackage named_package(const PythonEnvironment& python, const std::string& name);

/// SiteEntry describes a top-level package or single-file module in site-packages.
struct SiteEntry {
  std::string site;  ///< the site-packages directory, with a trailing slash
  std::string path;
  std::string name;  ///< the import name
};
/// Returns the top-level package or module in site-packages that contains `path`, if any. Does no
/// I/O.
std::optional<SiteEntry> top_in_site(const std::string& path);
/// Returns whether a path is in the Linux distribution's library directories. Does no I/O.
bool is_in_system_directory(const std::string& path);
/// Returns whether a path is in site-packages or a system or CUDA installation, and so cannot be in
/// a project's source tree. Does no I/O.
bool is_in_installation(const std::string& path);

/// Returns the outermost Python package (a directory with __init__.py) that contains a file, or the
/// file itself if it is in no package.
std::string top_package_of(std::string path);

/// Returns the top-level package that contains `library`, with that library listed first. A library
/// outside any package is grouped with its variants in the same directory, such as ops_sm80 and
/// ops_sm90.
InstalledPackage package_around(const std::string& library, Version python);

/// Returns the .dist-info directory whose RECORD lists the package, or an empty string if there is
/// none.
std::string record_of(const InstalledPackage& package);

}  // namespace torch_arch_guard
