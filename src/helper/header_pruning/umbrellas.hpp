#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "helper/header_pruning/unit.hpp"

/// torch's umbrella headers, and the ones that are written to stand in for them. No I/O.
namespace torch_arch_guard::lean {

struct Role {
  bool is_torchs = false;       ///< not a library that shares its directory, as pybind11 may
  bool is_below_torch = false;  ///< it was first included by way of one of torch's headers
  bool is_standard = false;     ///< it is a part of the C++ standard library
  bool is_public = false;       ///< a standard header that anyone may include, as <vector> is
  /// It belongs to torch, CUDA or the standard library, or came with one of them. It was written
  /// without regard to the headers that follow it, and never asks whether torch's types convert.
  bool is_self_contained = false;
  bool is_umbrella = false;
  bool needs_umbrella = false;  ///< it includes one, directly or not
};

struct Umbrellas {
  std::string root;         ///< torch's include directory
  std::string toolkit;      ///< CUDA's, if it is used
  std::vector<Role> roles;  ///< for each of the unit's files
  std::optional<FileId> factories = {};
  std::optional<FileId> variable = {};
};

/// Whether a path below torch's include directory is that of one of torch's own headers.
bool is_torchs_own(std::string_view relative_path);
/// The directory in which one of the unit's files is `header`, which starts with a slash.
std::string directory_with(const Unit& unit, std::string_view header);
Umbrellas find_umbrellas(const Unit& unit);
std::string without_includes(std::string_view text);

/// Texts, by the name under which each is included. An umbrella that is `kept` ends with its
/// `own_text`. Empty if the project has a header of its own under one of those names.
std::map<std::string, std::string> write_stand_ins(
    const Unit& unit, const Umbrellas& umbrellas, const std::vector<bool>& kept,
    const std::function<std::string(FileId)>& own_text);

}  // namespace torch_arch_guard::lean
