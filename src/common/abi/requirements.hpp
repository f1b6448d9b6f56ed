// This file derives a library's ABI requirements from its imports: which versions of Python, torch,
// the CUDA runtime and glibc can load it. It does no I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/abi/imports.hpp"
#include "runtime/support/version.hpp"

namespace torch_arch_guard {

/// AbiRequirement stores which releases of Python, or of torch, can load a library.
struct AbiRequirement {
  /// Kind says whether the library needs nothing, only the stable ABI, or one exact release.
  enum class Kind : std::uint8_t { kNone, kStable, kOneRelease };
  Kind kind = Kind::kNone;
  /// The oldest usable release for kStable, or the only one for kOneRelease; empty if the imports
  /// do not reveal it.
  std::optional<Version> release = {};
  /// The symbols, library or file name that cause the requirement.
  Strings causes = {};
};

/// AbiRequirements stores what a library requires of Python, torch, CUDA and glibc.
struct AbiRequirements {
  AbiRequirement python;
  AbiRequirement torch;
  std::optional<Version> cuda;
  /// Whether the library links the CUDA runtime dynamically. If so, `cuda` is the version in the
  /// runtime's file name.
  bool links_cudart = false;
  std::optional<Version> glibc;  ///< the oldest glibc that can load the library
};

AbiRequirements abi_requirements_of(std::string_view file_name, const Imports& imports);

/// Explains why the library does not load in every Python from `oldest` on, or returns an empty
/// string if it does. The caller should put the file's name before the text.
std::string python_abi_violation(const AbiRequirements& abi_requirements, Version oldest);
/// Explains why the library does not load with every torch from `oldest` on, or returns an empty
/// string if it does. The caller should put the file's name before the text.
std::string torch_abi_violation(const AbiRequirements& abi_requirements, Version oldest);

}  // namespace torch_arch_guard
