#include "cli/doctor/environment/package_directories.hpp"

#include <algorithm>
#include <utility>

#include "common/pyenv/module_names.hpp"
#include "common/util/directories.hpp"
#include "common/util/strings.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::doctor {

std::vector<PackageDirectory> directories_of_package(const std::string& name, const Strings& files,
                                                     const PythonEnvironment& python) {
  Strings parents;
  for (const std::string& file : files) {
    const std::size_t at = file.rfind(concat({"/", name, "/"}));
    if (at != std::string::npos) parents.push_back(file.substr(0, at));
  }
  parents.emplace_back(".");
  std::vector<PackageDirectory> found;
  for (const std::string& parent : followed_by(parents, python.path)) {
    const std::string directory = real_path(concat({parent, "/", name}));
    const auto is_same_directory = [&](const PackageDirectory& other) {
      return other.directory == directory;
    };
    if (!os::exists(directory + "/__init__.py") ||
        std::any_of(found.begin(), found.end(), is_same_directory))
      continue;
    PackageDirectory package = {named_package(python, directory)};
    package.origin = origin_of(package);
    for (const std::string& path : entries_of(directory)) {
      const Strings& libraries = package.libraries;
      if (is_python_module(path) && std::count(libraries.begin(), libraries.end(), path) == 0)
        package.modules_for_other_pythons.push_back(path);
    }
    found.push_back(std::move(package));
  }
  return found;
}

}  // namespace torch_arch_guard::doctor
