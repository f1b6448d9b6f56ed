// This file defines the types for version numbers, and parses and formats them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Version stores the first two numbers of a CUDA, PTX ISA, driver or torch version.
struct Version {
  int major = 0;
  int minor = 0;
};

inline bool operator==(Version a, Version b) { return a.major == b.major && a.minor == b.minor; }
inline bool operator!=(Version a, Version b) { return !(a == b); }
inline bool operator<(Version a, Version b) {
  return a.major != b.major ? a.major < b.major : a.minor < b.minor;
}
inline bool operator>=(Version a, Version b) { return !(a < b); }

/// Parses the version at the start of `text`: "12.4.131" and "12.4," are both 12.4, and "12" is
/// 12.0.
inline std::optional<Version> parse_version(std::string_view text) {
  const std::optional<int> first = take_number(text);
  if (!first) return std::nullopt;
  return Version{*first, take_prefix(text, ".") ? take_number(text).value_or(0) : 0};
}

inline std::string to_string(Version version) {
  return concat({decimal(version.major), ".", decimal(version.minor)});
}

/// Release stores a full version string as its publisher writes it: "13.0.88", "2.5.1+cu118" or
/// "472.12".
struct Release {
  std::string text;  ///< empty if the software is absent or its version is unknown

  explicit operator bool() const { return !text.empty(); }
  std::optional<Version> version() const { return parse_version(text); }
};

}  // namespace torch_arch_guard
