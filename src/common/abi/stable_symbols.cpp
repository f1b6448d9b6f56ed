#include "common/abi/stable_symbols.hpp"

#include <iterator>
#include <unordered_map>

#include "runtime/binary/torch_symbols.hpp"

namespace torch_arch_guard {
namespace {

struct Additions {
  Version release;
  const char* names;
};

constexpr Additions kStableInPython[] = {
#include "common/tables/stable_python.inc"
};
constexpr Additions kStableInTorch[] = {
#include "common/tables/stable_torch.inc"
};

template <const auto& kTable>
std::optional<Version> added_in(std::string_view symbol) {
  static const auto releases = [] {
    std::unordered_map<std::string_view, Version> all;
    for (const Additions& row : kTable) {
      for (const std::string_view name : split(row.names, " ")) all[name] = row.release;
    }
    return all;
  }();
  const auto found = releases.find(symbol);
  return found == releases.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

bool is_python_symbol(std::string_view symbol) {
  take_prefix(symbol, "_");
  return take_prefix(symbol, "Py") && !symbol.empty() && (symbol[0] < 'a' || symbol[0] > 'z');
}

bool is_torch_symbol(std::string_view symbol) {
  return is_unstable_torch_symbol(symbol) || stable_in_torch_since(symbol);
}

std::optional<Version> stable_in_python_since(std::string_view symbol) {
  return added_in<kStableInPython>(symbol);
}

std::optional<Version> stable_in_torch_since(std::string_view symbol) {
  const std::optional<Version> release = added_in<kStableInTorch>(symbol);
  if (release) return *release == kStableInTorch[0].release ? Version{} : *release;
  if (!starts_with(symbol, "aoti_torch_")) return std::nullopt;
  // No release in the table has this symbol, so a later release must have added it.
  const Version newest = std::rbegin(kStableInTorch)->release;
  return Version{newest.major, newest.minor + 1};
}

Version newest_known_python() { return std::rbegin(kStableInPython)->release; }

}  // namespace torch_arch_guard
