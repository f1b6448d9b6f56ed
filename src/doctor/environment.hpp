#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "advise/remedy_commands.hpp"
#include "doctor/build_tools.hpp"
#include "doctor/driver_health.hpp"
#include "doctor/extensions.hpp"
#include "doctor/torch_import.hpp"

namespace torch_arch_guard::doctor {

/// Everything that the checks look at, as plain values.
struct Environment : Setup {
  DriverHealth health;
  std::optional<std::string> visible_devices;  ///< CUDA_VISIBLE_DEVICES
  Strings library_path;                        ///< LD_LIBRARY_PATH
  std::optional<bool> torch_cxx11_abi;
  TorchImport torch_import;
  std::vector<Extension> extensions;
  BuildTools tools;
};

/// Beside torch, if it links torch.
inline Verdict judge_extension(const Environment& env, const Extension& extension) {
  return judge(extension.code, extension.links_torch() ? env.cuda_torch() : nullptr, env.machine);
}

/// Reads the environment of `python`, which may be empty for the one on PATH. With `modules`, only
/// those packages or files are read, and no build tools. Throws Error on bad arguments.
Environment read_environment(const std::string& python, const std::optional<Strings>& modules);

}  // namespace torch_arch_guard::doctor
