#pragma once

#include <set>
#include <string>
#include <string_view>

#include "cli/inspect/contents.hpp"

/// Which package a file belongs to, by its path.
namespace torch_arch_guard {

class Owners {
 public:
  /// Takes the path of every file that is met, of whatever kind.
  void notice(const std::string& path);
  Owner of(const Contents& file) const;

 private:
  std::set<std::string, std::less<>> python_packages_;
  std::set<std::string, std::less<>> conda_packages_;
};

}  // namespace torch_arch_guard
