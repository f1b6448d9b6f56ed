// Composes the summary that `run` prints after a command. It does no I/O.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/run/built_modules.hpp"
#include "common/run_session/session.hpp"

namespace torch_arch_guard::run {

/// A ReadModule examines the built module that a kPlanned note and a kLinked note describe.
using ReadModule =
    std::function<BuiltModule(const session::Note& planned, const session::Note& linked)>;

/// A Summary stores the text to print after a command, and whether `run` must report a failure.
struct Summary {
  std::string text;        ///< The text to print; empty if there is nothing to report.
  bool is_broken = false;  ///< Whether some module that was built is certain to fail on import.
};

/// Returns a message without its "Fix:" part, for a caller that has a better fix to offer.
std::string without_fix(const std::string& message);

/// Returns a summary of the session's notes: the modules that were built, any notices, and the
/// first error. `failed` says whether the command itself failed.
Summary summarise(const std::vector<session::Note>& notes, bool failed, const ReadModule& read);

}  // namespace torch_arch_guard::run
