#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/run/built_modules.hpp"
#include "common/run_session/session.hpp"

/// Words what `run` prints after a command. No I/O.
namespace torch_arch_guard::run {

using ReadModule =
    std::function<BuiltModule(const session::Note& planned, const session::Note& linked)>;

struct Summary {
  std::string text;        ///< empty if nothing was built, and nothing failed to be
  bool is_broken = false;  ///< a module that was built surely cannot be imported
};

/// A message up to its fix, for a caller that has a better one.
std::string without_fix(const std::string& message);

/// What was built, and the first error. `failed` says that the command did.
Summary summarise(const std::vector<session::Note>& notes, bool failed, const ReadModule& read);

}  // namespace torch_arch_guard::run
