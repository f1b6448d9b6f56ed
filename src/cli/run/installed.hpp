#pragma once

#include <string>
#include <vector>

#include "common/pyenv/python_environment.hpp"
#include "common/run_session/session.hpp"

/// Finds what a command under `run` has installed, after it has ended.
namespace torch_arch_guard::run {

struct Distribution {
  PythonEnvironment python;
  std::string record;  ///< its .dist-info or .egg-info directory
  Strings libraries;   ///< the paths of its shared libraries

  /// As that directory spells it, with underscores.
  std::string name() const;
};

/// It looks in the environments that pip or a build has named. uv and conda name none, so it also
/// looks in the active ones, in those that `command` names, and in those among `directories`.
std::vector<Distribution> new_distributions(const std::string& session,
                                            const std::vector<session::Note>& notes,
                                            const Strings& command, const Strings& directories);

}  // namespace torch_arch_guard::run
