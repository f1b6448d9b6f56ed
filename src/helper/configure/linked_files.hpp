#pragma once

#include "helper/configure/link_line.hpp"
#include "helper/configure/request.hpp"

/// The GPU code that comes into a target from outside the project, by the files that hold it.
namespace torch_arch_guard {

struct LinkedCode {
  Prebuilt prebuilt = Prebuilt::kNone;
  bool may_have_kernels = false;  ///< also if a library is not there yet
  bool has_entry_point = false;   ///< the module's own is in a prebuilt file
  Strings nvidia_files;           ///< where NVIDIA's static libraries are, or will be
  Strings without_kernels;        ///< the project's files that were read and have none
};

/// Looks for libraries as the linker will: in the line's directories, then in those of the
/// compilers.
LinkedCode read_linked_code(const LinkLine& line, const Caller& caller, const std::string& module);

}  // namespace torch_arch_guard
