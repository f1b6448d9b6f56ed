#pragma once

#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard::doctor {

/// What a bug report must not show.
struct Identity {
  Strings homes;  ///< as named, and where its links lead
  Strings users;

  static Identity from_environment();
};

/// A home folder becomes `~`. A user's name becomes `USER` in paths and addresses; elsewhere it is
/// left, since users are also called nvidia and test.
std::string redact(std::string_view text, const Identity& identity);

}  // namespace torch_arch_guard::doctor
