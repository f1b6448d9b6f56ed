#pragma once

#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// A project's own nvcc flags, with the ones that choose archs taken out.
struct NvccFlags {
  std::string spec;  ///< what -gencode, -arch and -code asked for, as an arch list
  bool lto = false;  ///< -dlto, which is taken out too, or a code=lto_
  Strings others;

  /// Under device LTO the sources are compiled to LTO IR, and only the link makes SASS.
  Strings for_compiling(Strings gencode_flags) const;
};

NvccFlags read_nvcc_flags(const Strings& flags);
bool names_host_compiler(std::string_view flags);

}  // namespace torch_arch_guard
