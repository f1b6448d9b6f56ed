// This header parses arch lists, such as "7.5 8.6+PTX". Every option and variable that takes such a
// list uses this one syntax.

#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "runtime/arch/arch.hpp"

namespace torch_arch_guard {

/// These characters separate the entries of an arch list. Quotes and brackets are among them, so
/// that a pasted list parses. A list that has only these characters is blank.
constexpr std::string_view kArchSeparators = " \t\r\n;,\"'[]\\";

/// Keyword names the entries of an arch list whose meaning depends on the machine, the toolkit or
/// torch.
enum class Keyword : std::uint8_t { kNative, kAll, kAllMajor, kCommon, kTorch, kKeep };

/// Spec stores a parsed arch list.
struct Spec {
  Images images;
  /// For an entry such as "5.2(5.0)", a map from the SASS arch 5.2 to the arch 5.0 of the PTX that
  /// it is compiled from.
  std::map<Arch, Arch> compiled_via;
  std::vector<Keyword> keywords;
  bool ptx_for_newest = false;  ///< whether a keyword had the suffix "+PTX"

  bool has(Keyword keyword) const {
    return std::count(keywords.begin(), keywords.end(), keyword) > 0;
  }
};

/// Parses an arch list. Throws Error for a malformed or empty list, and uses `origin` to name the
/// input in that error.
Spec parse_spec(std::string_view text, std::string_view origin);

}  // namespace torch_arch_guard
