#pragma once

#include <string>

#include "runtime/support/text.hpp"

/// pip, uv and `python -m build` build in a temporary environment, which holds only the project's
/// declared requirements. The torch there, if any, is not the one that will load the module.
namespace torch_arch_guard {

struct Isolation {
  std::string explanation;   ///< empty unless isolation matters to this build
  bool wrong_torch = false;  ///< the module is being built for a torch that the user does not have
};

/// `sites` is the sys.path of `python`, and `root` the directory of the torch found, or empty.
Isolation examine_isolation(const std::string& python, const Strings& sites,
                            const std::string& root);

/// Returns whether a path lies in a temporary environment that pip, uv or `build` made for a build.
bool is_in_build_environment(const std::string& path);

}  // namespace torch_arch_guard
