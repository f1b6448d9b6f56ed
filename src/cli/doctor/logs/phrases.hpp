#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runtime/support/text.hpp"

namespace torch_arch_guard::logs {

/// Finds many phrases in one pass over lines. Letter case, quotes, spaces and line ends do not
/// count, so a phrase is found however it was wrapped. "A*B" is B with A shortly before it.
class PhraseFinder {
 public:
  struct Match {
    std::size_t phrase;
    std::size_t end;  ///< in the line
    bool is_wrapped;  ///< it began in an earlier line
  };

  /// Each has at least four characters that count after any "*".
  explicit PhraseFinder(const Strings& phrases);
  std::vector<Match> next_line(std::string_view line);

 private:
  struct Phrase {
    std::string before;
    std::string text;
  };
  std::vector<Phrase> phrases_;
  std::unordered_multimap<std::uint32_t, std::size_t> by_ending_;
  std::bitset<1U << 16U> may_end_;  // spares nearly every look into the map
  std::string recent_;
  std::uint32_t ending_ = 0;
};

}  // namespace torch_arch_guard::logs
