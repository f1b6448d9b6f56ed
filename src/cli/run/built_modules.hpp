// Finds out, after a command under `run` has ended, whether the modules that it built can be
// loaded.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/run/installed.hpp"
#include "common/run_session/session.hpp"
#include "runtime/binary/libtorch.hpp"

namespace torch_arch_guard::run {

/// A BuiltModule stores whether a newly built module loads, and which torch it will be used with.
struct BuiltModule {
  enum class LoadResult : std::uint8_t {
    kWorks,
    /// The module could not be tried. For example, it now exists only in a wheel, or it needs the
    /// GPU driver.
    kUnknown,
    kLacksLibrary,  ///< A library is missing, but the user's LD_LIBRARY_PATH may supply it.
    kLacksSymbol,   ///< The module uses a symbol that no loaded library defines.
  };

  Libtorch torch;  ///< The torch that the module will be imported with; empty if that is unknown.
  LoadResult loading = LoadResult::kUnknown;
  std::string error = {};  ///< The dynamic loader's error message, if loading failed.
};

/// A ModuleReader examines the modules that a command has built. It caches what it reads about each
/// Python environment, as several modules usually share one.
class ModuleReader {
 public:
  /// `installed` lists what the command has installed, and must outlive the reader. `session` is
  /// the session's directory.
  ModuleReader(const std::vector<Distribution>& installed, std::string session);
  ModuleReader(const ModuleReader&) = delete;
  ModuleReader& operator=(const ModuleReader&) = delete;
  ~ModuleReader();

  /// Finds the module that a kPlanned note and a kLinked note describe, preferring its installed
  /// copy, and checks whether it loads.
  BuiltModule read(const session::Note& planned, const session::Note& linked);

 private:
  class Environment;

  /// Returns the environment of a Python executable, or null if that Python cannot be queried.
  Environment* environment_of(const std::string& python);

  const std::vector<Distribution>& installed_;
  std::string session_;
  std::map<std::string, std::unique_ptr<Environment>> environments_;
};

}  // namespace torch_arch_guard::run
