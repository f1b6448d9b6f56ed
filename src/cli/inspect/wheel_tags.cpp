#include "cli/inspect/wheel_tags.hpp"

#include <algorithm>

namespace torch_arch_guard {

std::optional<Version> oldest_python_of_abi3_wheel(std::string_view path) {
  const std::size_t end = path.rfind(".whl/");
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view wheel = path.substr(0, end);
  // A wheel is named NAME-VERSION[-BUILD]-PYTHONS-ABIS-PLATFORMS, and dots separate the tags within
  // a field.
  const std::vector<std::string_view> fields = split(wheel.substr(wheel.rfind('/') + 1), "-");
  if (fields.size() < 5) return std::nullopt;
  const std::vector<std::string_view> abis = split(fields.end()[-2], ".");
  if (std::count(abis.begin(), abis.end(), "abi3") == 0) return std::nullopt;
  std::optional<Version> oldest;
  for (std::string_view tag : split(fields.end()[-3], ".")) {
    const std::optional<int> minor = take_prefix(tag, "cp3") ? take_number(tag) : std::nullopt;
    if (minor && (!oldest || *minor < oldest->minor)) oldest = Version{3, *minor};
  }
  return oldest;
}

std::vector<Unreadable> abi3_tag_violations(const Inventory& inventory) {
  std::vector<Unreadable> found;
  for (const std::vector<Contents>* files : {&inventory.files, &inventory.without_code}) {
    for (const Contents& file : *files) {
      const std::optional<Version> oldest = oldest_python_of_abi3_wheel(file.path);
      const std::string violation =
          oldest && file.requirements ? python_abi_violation(*file.requirements, *oldest) : "";
      if (!violation.empty())
        found.push_back({file.path, violation + ", but its wheel is tagged abi3"});
    }
  }
  return found;
}

}  // namespace torch_arch_guard
