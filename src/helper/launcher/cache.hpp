// This file implements the on-disk cache in which builds share generated headers, precompiled
// headers and object files.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard::compile {

/// Cache stores files that one build made and later builds can reuse. Each entry is a directory
/// whose name is a digest of its inputs. An entry appears atomically, so builds need no lock and a
/// killed build corrupts nothing. A damaged entry counts as missing, and files that the cache did
/// not write are never deleted.
class Cache {
 public:
  static constexpr std::uint64_t kMaxBytes = std::uint64_t{2} << 30U;

  /// Opens the user's cache. The `fallback` directory is used if the user's cache cannot be
  /// written.
  explicit Cache(const std::string& fallback, std::uint64_t max_bytes = kMaxBytes);

  /// Returns the directory of the entry `name` and marks the entry as recently used. Returns
  /// nullopt if the entry is missing or damaged.
  std::optional<std::string> find(const std::string& name) const;
  /// Returns the directory of the entry `name`, or nullopt if it cannot be created. If the entry is
  /// missing, `fill` is called to write its files into a new directory and to return whether it
  /// succeeded. The least recently used entries are then evicted to keep the cache within its
  /// limits.
  std::optional<std::string> store(const std::string& name,
                                   const std::function<bool(const std::string&)>& fill) const;
  /// Returns the directories that hold entries: first the user's cache, then the fallback.
  const Strings& roots() const { return roots_; }

 private:
  void trim(const std::string& root) const;

  Strings roots_;
  std::uint64_t max_bytes_;
};

}  // namespace torch_arch_guard::compile
