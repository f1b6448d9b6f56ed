// Finds the torch extensions that an installer takes from its cache of wheels that it built
// earlier. pip and uv key such wheels by their source alone, so a wheel may be for another GPU or
// torch. pip asks before it uses a wheel. uv has no hook for that, so `run` checks what it
// installed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/run/activate_hooks.hpp"
#include "cli/run/installed.hpp"

namespace torch_arch_guard::run {

/// Returns whether a wheel in pip's cache holds a torch extension, so that pip must build it again.
/// A package whose build fell back to plain Python counts too, if it still contains its CUDA
/// sources.
bool is_torch_extension_wheel(const std::string& path);

/// A CachedWheel describes a torch extension that uv installed, but that was not built with `run`'s
/// hooks, and so may not suit this machine.
struct CachedWheel {
  std::string name;     ///< The package to reinstall; empty if rebuilding it would change nothing.
  bool fails = false;   ///< The package is certain to fail, rather than just not known to work.
  std::string message;  ///< The notice for the summary, including any fix.
};

/// Returns the newly installed torch extensions that uv built without `run`'s hooks, either earlier
/// or with a build backend that `run` does not intercept. A cached wheel is left out if it is known
/// to load, and to have native code for the target GPUs.
std::vector<CachedWheel> doubtful_cached_wheels(const std::vector<Distribution>& installed,
                                                const std::string& session, const Options& options);

/// Returns a command that rebuilds `wheels` without uv's cache. Returns nothing unless `command`
/// runs uv directly, and is safe to repeat.
std::optional<Strings> command_to_rebuild(const Strings& command,
                                          const std::vector<CachedWheel>& wheels);

}  // namespace torch_arch_guard::run
