// This file detects (probes) the GPUs and driver of the local machine, or simulates them from
// environment variables.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime/machine/deadline.hpp"
#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// Probe says who is detecting the GPUs, which determines whether CUDA may be initialised.
enum class Probe : std::uint8_t {
  /// The import guard's probe never initialises CUDA, and loads no library if CUDA_VISIBLE_DEVICES
  /// hides every GPU. It queries the driver once per process.
  kImport,
  /// The probe of this project's programs initialises CUDA if NVML is missing or cannot determine
  /// the order of the GPUs.
  kTool,
  /// The probe before a kernel launch initialises CUDA, as the launch would anyway. It queries only
  /// libcuda, with no timeout.
  kLaunch,
};

/// Returns the local machine, or the machine that TORCH_ARCH_GUARD_GPUS and TORCH_ARCH_GUARD_DRIVER
/// describe. A missing or failing driver gives an empty machine. Throws Error if a variable is
/// invalid, and DriverTimeout if the driver does not answer in time.
Machine probe(Probe how);
/// Starts, in the background, the driver query that `probe(Probe::kImport)` waits for.
void start_import_probe();

/// Returns whether TORCH_ARCH_GUARD_GPUS is set.
bool gpus_are_simulated();

/// Returns the driver that TORCH_ARCH_GUARD_DRIVER describes, if that variable is set.
std::optional<Driver> simulated_driver();

}  // namespace torch_arch_guard
