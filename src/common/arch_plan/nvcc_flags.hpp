#pragma once

#include <cstdint>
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

/// What a second -arch means: in one command the last wins, but CMake sends those of several.
enum class Repeats : std::uint8_t { kLastWins, kAddUp };

NvccFlags read_nvcc_flags(const Strings& flags, Repeats repeats = Repeats::kLastWins);
/// The names of the options that it takes out, for a front end that must find them in a text.
Strings arch_options();

}  // namespace torch_arch_guard
