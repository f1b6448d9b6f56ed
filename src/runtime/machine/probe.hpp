#pragma once

#include <cstdint>
#include <optional>

#include "runtime/machine/deadline.hpp"
#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

enum class Probe : std::uint8_t {
  /// Never initialises CUDA, and loads no library when no GPU can be visible. The driver is
  /// asked once in a process.
  kImport,
  /// Initialises CUDA where NVML is missing or leaves the order open. For our own processes.
  kTool,
  /// Initialises CUDA, as the launch that follows would, and asks it alone, with no deadline.
  kLaunch,
};

/// This machine, or the one that TORCH_ARCH_GUARD_GPUS and TORCH_ARCH_GUARD_DRIVER describe.
/// A missing or failing driver gives an empty machine. Throws Error for a bad variable, and
/// NoAnswer at the deadline.
Machine probe(Probe how);
/// Starts what `probe(Probe::kImport)` would wait for.
void start_import_probe();

/// Whether TORCH_ARCH_GUARD_GPUS is set.
bool gpus_are_simulated();

/// What TORCH_ARCH_GUARD_DRIVER says, if it is set.
std::optional<Driver> simulated_driver();

}  // namespace torch_arch_guard
