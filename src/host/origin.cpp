#include "host/origin.hpp"

#include "host/folders.hpp"
#include "host/packages.hpp"
#include "host/strings.hpp"
#include "host/uv_command.hpp"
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
    if (is_lost_folder(origin.url)) origin = {};  // its name may be another project's on an index
    origin.requires_torch = always_requires_torch(read_text(record + "/METADATA"));
    return origin;
  }
  const std::string start = folder_of(package.folder);
  if (contains(read_text(start + "/build.ninja"), "-DTORCH_EXTENSION_NAME=") &&
      !os::exists(start + "/CMakeCache.txt")) {
    origin.jit_files = package.libraries;
    return origin;
  }
  // The nearest setup.py to a module may lie deep inside a package, as those of single ops do.
  std::string folder = folder_of(package.libraries.empty() ? package.folder : package.libraries[0]);
  for (; folder.size() > 1; folder = folder_of(folder)) {
    const FolderKind kind = kind_of_folder(folder);
    if (kind == FolderKind::kPlain) continue;
    if (kind != FolderKind::kOutput) origin.project = folder;
    origin.has_setup_py = kind == FolderKind::kSetupPy;
    break;
  }
  return origin;
}

Versions pinned_versions(const std::string& folder) {
  const std::string metadata = read_text(record_of({name_of(folder), folder, {}}) + "/METADATA");
  Versions pins;
  for (std::string_view line : split(metadata, "\r\n")) {
    if (!take_prefix(line, "Requires-Dist: ")) continue;
    line = line.substr(0, line.find(';'));
    const std::string_view version = trim(after(line, "=="), " )");
    if (!version.empty())
      pins.emplace(normal_name(trim(line.substr(0, line.find("==")), " (")), version);
  }
  return pins;
}

}  // namespace torch_arch_guard
