#include "common/pyenv/origin.hpp"

#include "common/pyenv/packages.hpp"
#include "common/pyenv/uv_command.hpp"
#include "common/util/directories.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/package/rebuilder.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

bool always_requires_torch(std::string_view metadata) {
  for (std::string_view line : split(metadata, "\r\n")) {
    if (!take_prefix(line, "Requires-Dist: ") || contains(line, "extra")) continue;
    if (is_for_torch(line)) return true;
  }
  return false;
}

}  // namespace

Origin origin_of(const InstalledPackage& package) {
  Origin origin;
  if (const std::string record = record_of(package); !record.empty()) {
    origin = {read_record(record)};
    if (is_missing_local_path(origin.url))
      // The source directory is gone, and the distribution's name may belong to another project on
      // a package index. So what the .dist-info directory says about the source is discarded.
      origin = {};
    origin.requires_torch = always_requires_torch(read_text(record + "/METADATA"));
    return origin;
  }
  const std::string start = directory_of(package.directory);
  if (contains(read_text(start + "/build.ninja"), "-DTORCH_EXTENSION_NAME=") &&
      !os::exists(start + "/CMakeCache.txt")) {
    origin.jit_files = package.libraries;
    return origin;
  }
  // The search starts at the library and not at the top package, because some projects keep a
  // separate setup.py for each op deep inside the package.
  std::string directory =
      directory_of(package.libraries.empty() ? package.directory : package.libraries[0]);
  for (; directory.size() > 1; directory = directory_of(directory)) {
    const DirectoryKind kind = kind_of_directory(directory);
    if (kind == DirectoryKind::kPlain) continue;
    if (kind != DirectoryKind::kOutput) origin.project = directory;
    origin.has_setup_py = kind == DirectoryKind::kSetupPy;
    break;
  }
  return origin;
}

Versions pinned_versions(const std::string& directory) {
  const std::string metadata =
      read_text(record_of({name_of(directory), directory, {}}) + "/METADATA");
  Versions pins;
  for (std::string_view line : split(metadata, "\r\n")) {
    if (!take_prefix(line, "Requires-Dist: ")) continue;
    line = line.substr(0, line.find(';'));
    const std::string_view version = trim(after(line, "=="), " )");
    if (!version.empty())
      pins.emplace(normalized_name(trim(line.substr(0, line.find("==")), " (")), version);
  }
  return pins;
}

}  // namespace torch_arch_guard
