// This file detects build isolation, and explains its effect on torch. pip, uv and
// `python -m build` run a build in a temporary environment that holds only the project's declared
// requirements. The torch in that environment, if there is one, is not the torch that will load the
// module.
#pragma once

#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Isolation stores how build isolation affects the torch that a build uses.
struct Isolation {
  std::string explanation;  ///< a message for the user; empty if isolation has no effect
  /// Whether the module is being built for a different torch version from the user's.
  bool wrong_torch = false;
};

/// Checks whether the build is isolated, and compares its torch with the user's. `sites` is the
/// sys.path of `python`. `root` is the directory of the torch that the build found, or is empty.
Isolation examine_isolation(const std::string& python, const Strings& sites,
                            const std::string& root);

/// Returns whether a path lies in a temporary environment that pip, uv or `build` made for a build.
bool is_in_build_environment(const std::string& path);

}  // namespace torch_arch_guard
