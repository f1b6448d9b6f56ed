#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/advice/remedy_commands.hpp"
#include "cli/doctor/environment/build_tools.hpp"
#include "cli/doctor/environment/driver_health.hpp"
#include "cli/doctor/environment/extensions.hpp"
#include "cli/doctor/environment/jit_builds.hpp"
#include "cli/doctor/environment/package_directories.hpp"
#include "cli/doctor/environment/torch_import.hpp"

namespace torch_arch_guard::doctor {

/// Everything that the checks look at, as plain values.
struct Environment : Setup {
  DriverHealth health;
  std::optional<std::string> visible_devices;  ///< CUDA_VISIBLE_DEVICES
  Strings library_path;                        ///< LD_LIBRARY_PATH
  TorchImport torch_import;
  std::vector<Extension> extensions;
  BuildTools tools;
  Versions torch_pins;
  std::vector<JitLock> jit_locks;
  std::vector<PackageDirectory> named_packages;  ///< those that the `Scope` names
  bool is_hearsay = false;  ///< somebody's report describes it, and no file of it was read
  bool is_mac = false;
};

/// Beside torch, if it links torch.
inline Verdict judge_extension(const Environment& env, const Extension& extension) {
  return judge(extension.code, extension.links_torch() ? env.cuda_torch() : nullptr, env.machine);
}

/// What to read.
struct Scope {
  std::string python;                   ///< may be empty, for the one on PATH
  std::optional<Strings> modules = {};  ///< only these packages or files, and no build tools
  // What a log adds.
  bool has_log = false;
  Strings files = {};
  Strings packages = {};
};

/// Throws Error on bad arguments.
Environment read_environment(const Scope& scope);

}  // namespace torch_arch_guard::doctor
