#include "common/pyenv/installed.hpp"

#include <algorithm>

#include "common/util/directories.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/package/record.hpp"
#include "runtime/support/os.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {
namespace {

// Returns the name of the available conda program. The variables are checked too, because in an
// initialised shell these programs are shell functions, and need not be on PATH.
std::string find_conda() {
  if (!os::environment("CONDA_EXE").value_or("").empty()) return "conda";
  for (const char* name : {"conda", "mamba", "micromamba"}) {
    if (!find_program(name).empty()) return name;
  }
  const std::string mamba = with_slashes(os::environment("MAMBA_EXE").value_or(""));
  if (mamba.empty()) return "";
  return starts_with(name_of(mamba), "micro") ? "micromamba" : "mamba";
}

// Lists the conda packages of an environment, from its files conda-meta/NAME-VERSION-BUILD.json.
Versions conda_packages_in(const std::string& prefix) {
  Versions packages;
  for (const std::string& path : entries_of(prefix + "/conda-meta")) {
    const std::string record = name_of(path);
    const std::string name_and_version = record.substr(0, record.rfind('-'));
    const std::size_t dash = name_and_version.rfind('-');
    if (dash != std::string::npos)
      packages.emplace(name_and_version.substr(0, dash), name_and_version.substr(dash + 1));
  }
  return packages;
}

}  // namespace

std::string normalized_name(std::string_view name) { return replaced(lowercase(name), "_", "-"); }

Installer Installed::installer_of(const std::string& name) const {
  const auto found = installers.find(normalized_name(name));
  return found == installers.end() ? maker : found->second;
}

std::string Installed::version_of(const std::string& name) const {
  const auto found = versions.find(normalized_name(name));
  return found == versions.end() ? "" : found->second;
}

Installed read_installed(const std::string& prefix, const Strings& sites) {
  Installed installed;
  installed.conda_packages = conda_packages_in(prefix);
  if (os::exists(prefix + "/conda-meta")) installed.maker = Installer::kConda;
  if (contains("\n" + read_text(prefix + "/pyvenv.cfg"), "\nuv ="))
    installed.maker = Installer::kUv;
  installed.conda = find_conda();
  installed.has_uv = !find_program("uv").empty();
  installed.has_pip = std::any_of(sites.begin(), sites.end(), [](const std::string& site) {
    return os::exists(site + "/pip");
  });
  for (const std::string& site : sites) {
    for (const std::string& path : entries_of(site)) {
      const std::string entry = name_of(path);
      std::string_view stem = entry;
      if (!take_suffix(stem, ".dist-info") && !take_suffix(stem, ".egg-info")) continue;
      const std::vector<std::string_view> parts = split(stem, "-");
      if (parts.size() < 2) continue;
      const std::string name = normalized_name(parts[0]);
      if (!installed.versions.emplace(name, parts[1]).second) continue;
      const std::string by = installer_in(path);
      if (by == "pip") installed.installers[name] = Installer::kPip;
      if (by == "uv") installed.installers[name] = Installer::kUv;
      if (by == "conda") installed.installers[name] = Installer::kConda;
    }
  }
  return installed;
}

}  // namespace torch_arch_guard
