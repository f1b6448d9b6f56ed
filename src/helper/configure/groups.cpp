#include "helper/configure/groups.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "runtime/support/platform.hpp"

namespace torch_arch_guard {
namespace {

// Derives a source group's default name from a file name. CMake and Python builds use different
// rules, which must not change because projects test the macros that are made from these names. For
// CMake, each byte of a non-ASCII character becomes an underscore, and a leading digit gets an
// underscore before it. For Python, each such character becomes one underscore.
std::string group_name_from(const std::string& path, bool for_cmake) {
  const std::string file = path.substr(with_slashes(path).rfind('/') + 1);
  std::string name = for_cmake && !file.empty() && is_digit(file[0]) ? "_" : "";
  for (const char c : file.substr(0, file.find('.'))) {
    const bool continues_character = (static_cast<unsigned char>(c) & 0xC0U) == 0x80;
    if (for_cmake || !continues_character) name += is_alphanumeric(c) ? c : '_';
  }
  return name;
}

}  // namespace

std::vector<SourceGroup> assign_group_names(std::vector<SourceGroup> groups, bool for_cmake) {
  std::set<std::string> names;
  std::set<std::string> grouped;
  for (SourceGroup& group : groups) {
    std::string& name = group.name;
    if (group.sources.empty()) fail({"the request has a group without sources"});
    if (name.empty()) name = group_name_from(group.sources[0], for_cmake);
    const auto is_allowed = [](char c) { return is_alphanumeric(c) || c == '_'; };
    if (name.empty() || !std::all_of(name.begin(), name.end(), is_allowed)) {
      fail({for_cmake ? "NAME is " : "a group's name is ", quote(name),
            ".\nFix: use only letters, digits and underscores."});
    }
    if (!names.insert(name).second) {
      fail({"two source groups are called '", name, "'.\nFix: give one a ",
            for_cmake ? "NAME." : "name: SourceArchs(sources, archs, name)."});
    }
    for (const std::string& source : group.sources) {
      if (grouped.count(source) == 0) continue;
      fail({printable(source), " is in two groups.\nFix: list all of its archs in one."});
    }
    grouped.insert(group.sources.begin(), group.sources.end());
  }
  return groups;
}

Strings group_definitions(const std::vector<Group>& groups) {
  std::map<std::string, const Group*> owners;
  Strings definitions;
  for (const Group& group : groups) {
    std::string macro = "TORCH_ARCH_GUARD_HAS_" + group.name;
    for (char& c : macro) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    const auto [owner, is_first] = owners.emplace(macro, &group);
    if (is_first && !group.images.empty()) definitions.push_back(macro + "=1");
    if (owner->second->images.empty() == group.images.empty()) continue;
    fail({"the source groups '", owner->second->name, "' and '", group.name, "' share ", macro,
          ", but only one of them is built for these archs.\n",
          "Fix: give them names that differ in more than letter case."});
  }
  return definitions;
}

}  // namespace torch_arch_guard
