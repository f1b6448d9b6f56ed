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

/// Under `run`: the Python of the environment that an isolated build will be installed into. Empty
/// if the build is not isolated, or if nothing tells.
std::string target_python(const std::string& python, const Strings& sites);

/// The same, but `python` itself where the build is not isolated.
std::string importing_python(const std::string& python, const Strings& sites);

/// That Python's sys.path, less the standard library. Empty, with a note to the session, unless it
/// has a torch that `python` can import.
Strings target_sites(const std::string& python, const Strings& sites);

}  // namespace torch_arch_guard
