#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/run/entry.hpp"
#include "cli/run/installed.hpp"

/// Finds the torch extensions that uv installed from a wheel which it had built earlier. uv keys
/// such wheels by their source alone, so they may be for another GPU or torch. `run` leaves uv's
/// cache in use, and looks at what came out of it.
namespace torch_arch_guard::run {

/// Returns whether a wheel in pip's cache holds a torch extension, so that pip must build it again.
/// A package that fell back to plain Python, and only carries its CUDA sources, counts too.
bool is_torch_extension_wheel(const std::string& path);

struct CachedWheel {
  std::string name;     ///< empty if building it again would change nothing
  bool fails = false;   ///< it surely cannot run, as opposed to not being known to
  std::string message;  ///< with the fix
};

/// Those that are known to load, and to have native code for the GPUs, are left out.
std::vector<CachedWheel> doubtful_cached_wheels(const std::vector<Distribution>& installed,
                                                const std::string& session, const Options& options);

/// The command that builds those again, if `command` is uv's own, and safe to repeat.
std::optional<Strings> command_to_rebuild(const Strings& command,
                                          const std::vector<CachedWheel>& wheels);

}  // namespace torch_arch_guard::run
