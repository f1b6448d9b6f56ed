#pragma once

#include <optional>
#include <string>

#include "cli/doctor/environment/environment.hpp"

/// The GPU to use for torch and some modules.
namespace torch_arch_guard::doctor {

struct Pick {
  std::optional<Device> device;  ///< empty for the CPU
  std::string reason;            ///< why it is the CPU, or what is amiss on that GPU
};

/// Among the GPUs that torch and every module can use: those for which no module is stale, then
/// those that need no JIT, then those whose memory is not full, then the newest, then the one with
/// the most free memory.
Pick pick_device(const Environment& env);

}  // namespace torch_arch_guard::doctor
