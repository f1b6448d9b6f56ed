// This file reads what an installer has recorded about a distribution in its .dist-info directory.
#pragma once

#include <string>
#include <string_view>

#include "runtime/support/shell.hpp"

namespace torch_arch_guard {

/// Record stores the name, version and source of an installed distribution.
struct Record {
  std::string name;  ///< the distribution's name; empty if no .dist-info directory was read
  std::string version = {};
  /// The URL of the distribution's source, in the form that pip accepts. It is empty if the
  /// distribution came from a package index or a wheel.
  std::string url = {};
  bool is_editable = false;
  /// Whether the distribution was installed from a local wheel file. If so, its name on a package
  /// index may belong to another project.
  bool is_wheel_file = false;
};

/// Returns whether the directory is a site-packages or dist-packages directory.
bool is_site_directory(std::string_view directory);

/// Returns the .dist-info directory in `site` whose RECORD file has a line that begins with
/// `start`, or an empty string if there is none.
std::string find_dist_info(const std::string& site, std::string_view start);
/// Reads the Record of a .dist-info directory.
Record read_record(const std::string& directory);
/// Returns the installer that a .dist-info directory names, which is usually "pip", "uv" or
/// "conda".
std::string installer_in(const std::string& directory);

/// Returns whether `url` is a file:// URL whose path no longer exists.
bool is_missing_local_path(std::string_view url);

/// Returns the arguments that make pip or uv build this exact version from source, or an empty
/// string if the source is unknown.
std::string source_arguments(const Record& record, Shell shell);

}  // namespace torch_arch_guard
