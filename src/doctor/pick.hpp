#pragma once

#include <optional>
#include <string>
#include <vector>

#include "doctor/environment.hpp"
#include "runtime/verdict/decision.hpp"

/// The guard's verdict on modules that are not loaded, guarded or not, and the GPU to use for them.
namespace torch_arch_guard::doctor {

struct ModuleDecision : Decision {
  bool checks_itself = false;  ///< importing it runs the guard anyway
};

/// What the import guard would do, under the module's policy and TORCH_ARCH_GUARD.
ModuleDecision decide_module(const Environment& env, const Extension& module);

struct Pick {
  std::optional<Device> device;  ///< empty for the CPU
  std::string reason;            ///< why it is the CPU, or what is amiss on that GPU
};

/// Among the GPUs that torch and every module can use: those for which no module is stale, then
/// those that need no JIT, then those whose memory is not full, then the newest, then the one with
/// the most free memory.
Pick pick_device(const Environment& env);

}  // namespace torch_arch_guard::doctor
