#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/support/text.hpp"

/// The libraries that a link's arguments name. No I/O.
namespace torch_arch_guard {

struct LinkedLibrary {
  std::string name;  ///< "curand_static" for libcurand_static.a
  Strings files;     ///< its path, or the file names to look for in each directory
  bool is_path = false;
  bool is_flag = false;  ///< came as -l, where a bare word may be no library at all
};

struct LinkLine {
  std::vector<LinkedLibrary> libraries;  ///< without torch's
  Strings directories;
  bool has_torch = false;
};

/// An archive or an object, by its name.
bool is_static_file(std::string_view file);
LinkLine parse_link_line(const Strings& words);

}  // namespace torch_arch_guard
