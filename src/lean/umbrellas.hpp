#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "lean/unit.hpp"

/// torch's umbrella headers, and the ones that are written to stand in for them. No I/O.
namespace torch_arch_guard::lean {

struct Role {
  bool is_torchs = false;
  bool is_umbrella = false;
  bool needs_umbrella = false;  ///< it includes one, directly or not
};

struct Umbrellas {
  std::string root;         ///< torch's include folder
  std::vector<Role> roles;  ///< for each of the unit's files
  std::optional<FileId> factories = {};
  std::optional<FileId> variable = {};
};

/// The folder in which one of the unit's files is `header`, which starts with a slash.
std::string folder_with(const Unit& unit, std::string_view header);
Umbrellas find_umbrellas(const Unit& unit);
std::string without_includes(std::string_view text);

/// Texts, by the name under which each is included. An umbrella that is `kept` ends with its
/// `own_text`. Empty if the project has a header of its own under one of those names.
std::map<std::string, std::string> write_stand_ins(
    const Unit& unit, const Umbrellas& umbrellas, const std::vector<bool>& kept,
    const std::function<std::string(FileId)>& own_text);

}  // namespace torch_arch_guard::lean
