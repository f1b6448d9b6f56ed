#pragma once

#include <string>
#include <string_view>

#include "runtime/support/shell.hpp"

/// What an installer has recorded of a distribution in its .dist-info directory.
namespace torch_arch_guard {

struct Record {
  std::string name;  ///< empty if there is no record
  std::string version = {};
  std::string url = {};  ///< as pip takes it, unless it came from an index or a wheel
  bool is_editable = false;
  bool is_wheel_file = false;  ///< so on an index, its name may be another project's
};

/// Whether installers put packages right into this directory.
bool is_site_directory(std::string_view directory);

/// The .dist-info directory in `site` that lists a path which starts so; empty if none does.
std::string record_listing(const std::string& site, std::string_view start);
Record read_record(const std::string& directory);
/// "pip", "uv" or "conda", as a rule.
std::string installer_in(const std::string& directory);

/// Whether a record's `url` names a place on this machine that is gone.
bool is_lost_directory(std::string_view url);

/// What tells an installer to build that very version from its source; empty if that is unknown.
std::string source_words(const Record& record, Shell shell);

}  // namespace torch_arch_guard
