// Chooses the best GPU on which torch and a set of modules can all run.
#pragma once

#include <optional>
#include <string>

#include "cli/doctor/environment/environment.hpp"

namespace torch_arch_guard::doctor {

/// A Pick stores the chosen device, and any warning about that choice.
struct Pick {
  std::optional<Device> device;  ///< The chosen GPU, or empty if the CPU must be used.
  std::string reason;            ///< Why no GPU can be used, or the chosen GPU's drawback.
};

/// Returns the best of the GPUs on which torch and every module of `env` can run. In order of
/// importance, it prefers a GPU for which no file was built only for older GPUs, one that needs no
/// JIT compilation, one whose memory is not full, the newest one, and the one with the most free
/// memory.
Pick pick_device(const Environment& env);

}  // namespace torch_arch_guard::doctor
