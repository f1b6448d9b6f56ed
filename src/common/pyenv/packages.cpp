#include "common/pyenv/packages.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <system_error>
#include <utility>

#include "common/pyenv/module_names.hpp"
#include "common/pyenv/python.hpp"
#include "common/pyenv/variants.hpp"
#include "common/util/directories.hpp"
#include "common/util/paths.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kModuleSuffix = kOnWindows ? ".pyd" : ".so";

bool has_library_suffix(const std::string& name) {
  return ends_with(name, kModuleSuffix) || (kOnWindows && ends_with(name, ".dll"));
}

bool is_library(const std::string& name, Version python) {
  if (!has_library_suffix(name) && !contains(name, ".so.")) return false;
  return python_of_module_name(name).value_or(python).minor == python.minor;
}

// Collects the libraries below `directory`. It enters only directories that could be imported, and
// follows no symbolic links, because a source tree may hold or link to a data set of millions of
// files.
void find_libraries(const fs::path& directory, Version python, int& entries_left, Strings& found) {
  std::error_code error;
  for (fs::directory_iterator at(directory, error);
       !error && at != fs::end(at) && entries_left-- > 0; at.increment(error)) {
    const std::string path = os::to_text(at->path());
    const std::string name = name_of(path);
    std::error_code ignored;
    if (is_library(name, python)) {
      found.push_back(path);
    } else if (!contains(name, ".") && name != "__pycache__" && name != "include" &&
               name != "build" && !at->is_symlink(ignored) && at->is_directory(ignored)) {
      find_libraries(at->path(), python, entries_left, found);
    }
  }
}

void add_libraries(const std::string& path, Version python, InstalledPackage& package) {
  int entries_left = 50000;
  if (is_library(name_of(path), python)) package.libraries.push_back(path);
  find_libraries(os::to_path(path), python, entries_left, package.libraries);
  std::sort(package.libraries.begin(), package.libraries.end());
}

std::string import_name(const std::string& path) {
  const std::string name = name_of(path);
  return name.substr(0, name.find('.'));
}

}  // namespace

bool InstalledPackage::is_in_site_packages() const { return top_in_site(directory).has_value(); }

std::vector<InstalledPackage> installed_packages(const PythonEnvironment& python) {
  Strings roots;
  for (const std::string& directory : python.path) {
    const bool is_site = is_site_directory(directory);
    for (const std::string& path : entries_of(directory)) {
      const std::string name = name_of(path);
      const bool is_package = !contains(name, ".") && !starts_with(name, "~") &&
                              (is_site || os::exists(path + "/__init__.py"));
      if (is_package || ends_with(name, kModuleSuffix)) roots.push_back(path);
    }
  }
  roots.insert(roots.end(), python.editables.begin(), python.editables.end());

  std::vector<InstalledPackage> packages;
  // As in Python, the first package with a given name shadows any later ones.
  std::set<std::string> seen;
  for (const std::string& root : roots) {
    InstalledPackage package = {import_name(root), root, {}};
    if (comes_with_torch(package.name) || seen.count(package.name) > 0) continue;
    add_libraries(root, python.version, package);
    if (!package.libraries.empty() || os::exists(root + "/__init__.py")) seen.insert(package.name);
    if (!package.libraries.empty()) packages.push_back(std::move(package));
  }
  return packages;
}

std::vector<InstalledPackage> packages_in(const std::string& directory, Version python) {
  PythonEnvironment only_there;
  only_there.version = python;
  only_there.path = {directory};
  return installed_packages(only_there);
}

InstalledPackage named_package(const PythonEnvironment& python, const std::string& name) {
  if (contains(with_slashes(name), "/") || has_library_suffix(name)) {
    std::error_code ignored;
    const std::string path =
        os::to_text(fs::absolute(os::to_path(name), ignored).lexically_normal());
    if (!os::exists(path)) fail({quote(name), " does not exist.\nFix: check the path."});
    InstalledPackage package = {import_name(std::string(trim(path, "/"))), path, {}};
    if (fs::is_directory(os::to_path(path), ignored)) {
      add_libraries(path, python.version, package);
    } else {
      package.libraries = {path};
    }
    return package;
  }
  const Strings paths = locate_package(python.executable, name);
  InstalledPackage package = {name, paths.front(), {}};
  for (const std::string& path : paths) add_libraries(path, python.version, package);
  return package;
}

std::optional<SiteEntry> top_in_site(const std::string& path) {
  std::size_t inside = 0;
  for (std::size_t at = path.find('/'); at != std::string::npos; at = path.find('/', at + 1)) {
    if (is_site_directory(std::string_view(path).substr(0, at))) inside = at + 1;
  }
  if (inside == 0 || inside == path.size()) return std::nullopt;
  std::string top = path.substr(0, path.find('/', inside));
  // An egg's directory is named after the distribution, and the packages are one level inside it.
  if (ends_with(top, ".egg")) top = path.substr(0, path.find('/', top.size() + 1));
  const std::string name = name_of(top);
  return SiteEntry{path.substr(0, inside), top, name.substr(0, name.find_first_of(".-"))};
}

bool is_in_system_directory(const std::string& path) {
  const Pieces starts = {"/lib/", "/lib64/", "/usr/lib"};
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return starts_with(path + "/", start); });
}

bool is_in_installation(const std::string& path) {
  return top_in_site(path) || is_in_system_directory(path) || starts_with(path, "/usr/local/lib") ||
         starts_with(path, "/usr/local/cuda");
}

std::string top_package_of(std::string path) {
  while (os::exists(directory_of(path) + "/__init__.py") && directory_of(path) != path) {
    path = directory_of(path);
  }
  return path;
}

InstalledPackage package_around(const std::string& library, Version python) {
  const std::optional<SiteEntry> entry = top_in_site(library);
  const std::string top = entry ? entry->path : top_package_of(library);
  InstalledPackage package = {import_name(top), top, {}};
  if (top != library) add_libraries(top, python, package);
  for (const std::string& other : top == library ? entries_of(directory_of(top)) : Strings()) {
    if (are_variants(library, other) && is_library(name_of(other), python)) {
      package.libraries.push_back(other);
    }
  }
  Strings& all = package.libraries;
  all.erase(std::remove(all.begin(), all.end(), library), all.end());
  all.insert(all.begin(), library);
  return package;
}

std::string record_of(const InstalledPackage& package) {
  const std::optional<SiteEntry> entry = top_in_site(package.directory);
  const std::string& top = entry ? entry->path : package.directory;
  return find_dist_info(directory_of(top),
                        name_of(top) + (ends_with(top, kModuleSuffix) ? "," : "/"));
}

}  // namespace torch_arch_guard
