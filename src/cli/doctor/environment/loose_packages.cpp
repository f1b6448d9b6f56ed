#include "cli/doctor/environment/loose_packages.hpp"

#include <set>
#include <utility>

#include "common/util/directories.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Returns whether the directory could contain a user's project. A traceback also names files in the
// standard library and in the lib directories of conda and CUDA, which are ruled out.
bool may_hold_projects(const std::string& directory) {
  return !is_in_installation(directory) && !contains(directory, "/lib/python") &&
         !os::exists(directory + "/../conda-meta") && entries_of(directory, "libcudart.").empty();
}

}  // namespace

std::vector<InstalledPackage> packages_built_in_place(const Strings& files, Version python,
                                                      const std::vector<InstalledPackage>& known) {
  std::set<std::string> seen;
  for (const InstalledPackage& package : known) seen.insert(real_path(package.directory));
  std::vector<InstalledPackage> found;
  const auto add = [&](InstalledPackage package) {
    if (package.libraries.empty() || comes_with_torch(package.name)) return;
    if (seen.insert(real_path(package.directory)).second) found.push_back(std::move(package));
  };
  std::set<std::string> directories = {real_path(".")};
  for (const std::string& file : files) {
    if (!os::exists(file) || top_in_site(file)) continue;
    directories.insert(directory_of(top_package_of(real_path(file))));
  }
  for (const std::string& directory : directories) {
    if (!may_hold_projects(directory)) continue;
    for (InstalledPackage& package : packages_in(directory, python)) add(std::move(package));
  }
  return found;
}

}  // namespace torch_arch_guard::doctor
