#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "runtime/arch/arch.hpp"

/// The one grammar for arch lists. See docs/cmake.md.
namespace torch_arch_guard {

/// With the quotes and brackets of a pasted list. A list of these alone is blank.
constexpr std::string_view kArchSeparators = " \t\r\n;,\"'[]\\";

/// Words whose meaning depends on the machine, the toolkit or torch.
enum class Keyword : std::uint8_t { kNative, kAll, kAllMajor, kCommon, kTorch, kKeep };

struct Spec {
  Images images;
  std::map<Arch, Arch> compiled_via;  ///< "5.2(5.0)": SASS for 5.2 from the PTX of 5.0
  std::vector<Keyword> keywords;
  bool ptx_for_newest = false;  ///< a keyword carried "+PTX"

  bool has(Keyword keyword) const {
    return std::count(keywords.begin(), keywords.end(), keyword) > 0;
  }
};

/// Throws Error on a typo or an empty list. `origin` names the input in that message.
Spec parse_spec(std::string_view text, std::string_view origin);

}  // namespace torch_arch_guard
