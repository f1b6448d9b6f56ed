// Finds the Python distributions that a command under `run` has installed, after it has ended.
#pragma once

#include <string>
#include <vector>

#include "common/pyenv/python_environment.hpp"
#include "common/run_session/session.hpp"

namespace torch_arch_guard::run {

/// A Distribution describes one installed Python package, and the environment that it is in.
struct Distribution {
  PythonEnvironment python;
  std::string record;  ///< The path of the distribution's .dist-info or .egg-info directory.
  Strings libraries;   ///< The paths of the distribution's shared libraries.

  /// Returns the distribution's name as it appears in the name of `record`, in lower case. Hyphens
  /// are written as underscores there.
  std::string name() const;
};

/// Returns the distributions that have been installed since the session began. It searches the
/// environments that pip or a build has recorded in `notes`. uv and conda record none, so it also
/// searches the active environments, those that `command` names, and any among `directories`.
std::vector<Distribution> new_distributions(const std::string& session,
                                            const std::vector<session::Note>& notes,
                                            const Strings& command, const Strings& directories);

}  // namespace torch_arch_guard::run
