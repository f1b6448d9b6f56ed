// This header separates the flags that choose archs from a project's other nvcc flags.

#pragma once

#include <cstdint>
#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// NvccFlags stores a project's nvcc flags, split into the archs that they ask for and the rest.
struct NvccFlags {
  std::string spec;  ///< the archs that -gencode, -arch and -code ask for, as an arch list
  bool lto = false;  ///< whether the flags ask for device LTO, by -dlto or by code=lto_
  Strings others;    ///< the remaining flags, without the arch options and -dlto

  /// Returns `gencode_flags` as the compile step needs them. Under device LTO, code=sm_ becomes
  /// code=lto_, because sources are compiled to LTO IR and only the link makes SASS.
  Strings for_compiling(Strings gencode_flags) const;
};

/// Repeats says what a repeated -arch option means. In one nvcc command the last -arch wins, but
/// CMake sends the flags of several commands together, so there they add up.
enum class Repeats : std::uint8_t { kLastWins, kAddUp };

/// Splits `flags` into the requested archs and the other flags. Throws Error for a malformed
/// -gencode.
NvccFlags read_nvcc_flags(const Strings& flags, Repeats repeats = Repeats::kLastWins);
/// Returns the names of nvcc's options that choose archs, such as -gencode. A build front end uses
/// them to find those options among a project's flags.
Strings arch_options();

}  // namespace torch_arch_guard
