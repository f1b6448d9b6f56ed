#include "doctor/loose_packages.hpp"

#include <algorithm>
#include <set>
#include <system_error>
#include <utility>

#include "host/folders.hpp"
#include "host/module_names.hpp"
#include "host/strings.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::doctor {
namespace {

// A traceback also leads into the standard library, and into the lib folders of conda and CUDA.
bool may_hold_projects(const std::string& folder) {
  return !is_in_installation(folder) && !contains(folder, "/lib/python") &&
         !os::exists(folder + "/../conda-meta") && entries_of(folder, "libcudart.").empty();
}

}  // namespace

std::vector<InstalledPackage> packages_built_in_place(const Strings& files, Version python,
                                                      const std::vector<InstalledPackage>& known) {
  std::set<std::string> seen;
  for (const InstalledPackage& package : known) seen.insert(real_path(package.folder));
  std::vector<InstalledPackage> found;
  const auto add = [&](InstalledPackage package) {
    if (package.libraries.empty() || comes_with_torch(package.name)) return;
    if (seen.insert(real_path(package.folder)).second) found.push_back(std::move(package));
  };
  std::set<std::string> folders = {real_path(".")};
  for (const std::string& file : files) {
    if (!os::exists(file) || top_in_site(file)) continue;
    std::string top = real_path(file);
    while (os::exists(folder_of(top) + "/__init__.py") && folder_of(top) != top)
      top = folder_of(top);
    folders.insert(folder_of(top));
  }
  for (const std::string& folder : folders) {
    if (!may_hold_projects(folder)) continue;
    for (InstalledPackage& package : packages_in(folder, python)) add(std::move(package));
  }
  return found;
}

std::vector<PackageFolder> folders_of_package(const std::string& name, const Strings& files,
                                              const PythonEnvironment& python) {
  Strings places;
  for (const std::string& file : files) {
    const std::size_t at = file.rfind(concat({"/", name, "/"}));
    if (at != std::string::npos) places.push_back(file.substr(0, at));
  }
  places.emplace_back(".");
  std::vector<PackageFolder> found;
  for (const std::string& place : followed_by(places, python.path)) {
    const std::string folder = real_path(concat({place, "/", name}));
    const auto is_it = [&](const PackageFolder& other) { return other.folder == folder; };
    if (!os::exists(folder + "/__init__.py") || std::any_of(found.begin(), found.end(), is_it))
      continue;
    PackageFolder package = {named_package(python, folder)};
    package.origin = origin_of(package);
    for (const std::string& path : entries_of(folder)) {
      const Strings& own = package.libraries;
      if (is_python_module(path) && std::count(own.begin(), own.end(), path) == 0)
        package.other_pythons.push_back(path);
    }
    found.push_back(std::move(package));
  }
  return found;
}

}  // namespace torch_arch_guard::doctor
