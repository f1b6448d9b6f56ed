#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard::compile {

/// What one build made and another can use. An entry is a directory, named after all that went into
/// it. It appears whole or not at all, so builds need no lock, and a killed one spoils nothing.
/// A damaged entry counts as missing, and files that the cache did not write are never deleted.
class Cache {
 public:
  static constexpr std::uint64_t kMostBytes = std::uint64_t{2} << 30U;

  /// `spare` serves where the user's own cache cannot be written.
  explicit Cache(const std::string& spare, std::uint64_t most_bytes = kMostBytes);

  /// An entry's directory. Finding it counts as using it.
  std::optional<std::string> find(const std::string& name) const;
  /// Finds the entry, or has `fill` write a directory and say whether all went well. Then the
  /// entries that were used longest ago make room.
  std::optional<std::string> store(const std::string& name,
                                   const std::function<bool(const std::string&)>& fill) const;
  const Strings& roots() const { return roots_; }

 private:
  void trim(const std::string& root) const;

  Strings roots_;
  std::uint64_t most_bytes_;
};

}  // namespace torch_arch_guard::compile
