#pragma once

#include <string>

#include "support/text.hpp"

namespace torch_arch_guard {

/// A project's own nvcc flags, with the ones that choose archs taken out.
struct NvccFlags {
  std::string spec;  ///< what -gencode, -arch and -code asked for, as an arch list
  Strings others;
};

NvccFlags read_nvcc_flags(const Strings& flags);

}  // namespace torch_arch_guard
