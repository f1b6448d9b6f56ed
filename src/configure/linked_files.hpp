#pragma once

#include "configure/request.hpp"

/// The GPU code that comes into a target from outside the project, by the files that hold it.
namespace torch_arch_guard {

struct LinkedLibrary {
  std::string name;  ///< "curand_static" for libcurand_static.a
  Strings files;     ///< its path, or the file names to look for in each folder
  bool is_path = false;
  bool is_flag = false;  ///< came as -l, where a bare word may be no library at all
};

struct LinkLine {
  std::vector<LinkedLibrary> libraries;  ///< without torch's
  Strings folders;
  bool has_torch = false;
};

struct LinkedCode {
  Prebuilt prebuilt = Prebuilt::kNone;
  bool may_have_kernels = false;  ///< also if a library is not there yet
  bool has_entry_point = false;   ///< the module's own is in a prebuilt file
  Strings nvidia_files;           ///< where NVIDIA's static libraries are, or will be
  Strings without_kernels;        ///< the project's files that were read and have none
};

LinkLine parse_link_line(const Strings& words);
/// Looks for libraries as the linker will: in the line's folders, then in those of the compilers.
LinkedCode read_linked_code(const LinkLine& line, const Caller& caller, const std::string& module);

}  // namespace torch_arch_guard
