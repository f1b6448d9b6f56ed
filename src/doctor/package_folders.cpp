#include "doctor/package_folders.hpp"

#include <algorithm>
#include <utility>

#include "host/folders.hpp"
#include "host/module_names.hpp"
#include "host/strings.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::doctor {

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
