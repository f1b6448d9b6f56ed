#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/abi/imports.hpp"
#include "runtime/support/version.hpp"

/// Which Pythons, torches, CUDA runtimes and glibcs can load a library. No I/O.
namespace torch_arch_guard {

struct Tie {
  enum class Kind : std::uint8_t { kNone, kStable, kOneRelease };
  Kind kind = Kind::kNone;
  std::optional<Version> release = {};  ///< the oldest that serves, or the only one; if it shows
  Strings causes = {};                  ///< the symbols, library or file name that say so
};

struct Ties {
  Tie python;
  Tie torch;
  std::optional<Version> cuda;
  bool links_cudart = false;     ///< `cuda` is then the version in that library's name
  std::optional<Version> glibc;  ///< the oldest
};

Ties ties_of(std::string_view file_name, const Imports& imports);

/// Why the library does not load in every Python from `oldest` on; empty if it does. This and the
/// next continue a sentence that starts with the file's name.
std::string python_breach(const Ties& ties, Version oldest);
std::string torch_breach(const Ties& ties, Version oldest);

}  // namespace torch_arch_guard
