#include "doctor/loose_packages.hpp"

#include <set>
#include <utility>

#include "host/folders.hpp"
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
    folders.insert(folder_of(top_package_of(real_path(file))));
  }
  for (const std::string& folder : folders) {
    if (!may_hold_projects(folder)) continue;
    for (InstalledPackage& package : packages_in(folder, python)) add(std::move(package));
  }
  return found;
}

}  // namespace torch_arch_guard::doctor
