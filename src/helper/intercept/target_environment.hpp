// Finds the Python environment that an isolated build is going to be installed into.
// `run` gives the build that environment's torch, since the module will be imported with it.
#pragma once

#include <string>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Returns the Python of the target environment. `python` runs the build, and `sites` is its
/// sys.path. The result is empty if the build is not isolated, or if the target cannot be found.
std::string target_python(const std::string& python, const Strings& sites);

/// Returns the Python that will import the module: the target's if the build has a Python of its
/// own, and otherwise `python` itself.
std::string importing_python(const std::string& python, const Strings& sites);

/// Returns the directories that an isolated build must add to sys.path to find the target's torch.
/// The list is empty if the build is not isolated, or cannot use that torch. For an isolated build,
/// a note tells the user what happened.
Strings target_sites(const std::string& python, const Strings& sites);

}  // namespace torch_arch_guard
