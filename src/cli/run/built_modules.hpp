#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/run/installed.hpp"
#include "common/run_session/session.hpp"
#include "runtime/binary/libtorch.hpp"

/// Finds out, after a command under `run` has ended, whether the modules that it built can be
/// loaded.
namespace torch_arch_guard::run {

struct BuiltModule {
  enum class LoadResult : std::uint8_t {
    kWorks,
    kUnknown,       ///< the file is gone, as it is in a wheel now, or it needs the GPU driver
    kLacksLibrary,  ///< which the user's LD_LIBRARY_PATH may still supply
    kLacksSymbol,
  };

  Libtorch torch;  ///< the one that it will be imported with; empty if that is unknown
  LoadResult loading = LoadResult::kUnknown;
  std::string error = {};  ///< the dynamic loader's
};

/// Reads each environment once.
class ModuleReader {
 public:
  ModuleReader(const std::vector<Distribution>& installed, std::string session);
  ModuleReader(const ModuleReader&) = delete;
  ModuleReader& operator=(const ModuleReader&) = delete;
  ~ModuleReader();

  BuiltModule read(const session::Note& planned, const session::Note& linked);

 private:
  class Environment;

  Environment* environment_of(const std::string& python);

  const std::vector<Distribution>& installed_;
  std::string session_;
  std::map<std::string, std::unique_ptr<Environment>> environments_;
};

}  // namespace torch_arch_guard::run
