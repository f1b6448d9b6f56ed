// This header collects details that help to diagnose a driver problem, such as error codes and the
// kernel module's state. The guard's own GPU probe does not need them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// GpuMemory stores the total and free memory of one GPU, in bytes.
struct GpuMemory {
  std::string id;  ///< the GPU's UUID
  std::uint64_t total = 0;
  std::uint64_t free = 0;

  /// Returns whether the GPU's memory counts as full: less than 5% of it is free, and also less
  /// than 1 GiB. The second limit is there because 1 GiB is enough for a small job.
  bool is_full() const { return free < total / 20 && free < (1U << 30U); }
};

/// DriverHealth stores what the NVIDIA driver and the kernel report about the driver's state.
struct DriverHealth {
  /// The error message if the driver did not answer before the timeout. In that case, no other
  /// field is filled in.
  std::string no_answer;
  std::string libcuda;  ///< the path of the libcuda that was loaded; empty if there is none
  std::optional<int> cuda_init;  ///< what cuInit returned
  std::optional<int> nvml_init;  ///< what nvmlInit returned
  std::string kernel_module;     ///< the module's version; empty if it is not loaded
  bool is_open_module = false;   ///< whether the kernel module is NVIDIA's open-source one
  bool in_wsl = false;
  /// Whether the process seems to run under a scheduler or in a container, which may have given it
  /// no GPU.
  bool may_be_denied_gpus = false;
  std::vector<GpuMemory> gpus;  ///< every GPU that NVML lists, including hidden ones
  std::vector<int> pci_gpus;    ///< the device ids of the NVIDIA GPUs on the PCI bus
};

/// Returns the memory of `device`, or nothing if NVML does not report it.
std::optional<GpuMemory> memory_of(const DriverHealth& health, const Device& device);

/// ExaminedMachine stores the GPUs and driver that were detected, with the driver's health.
struct ExaminedMachine {
  Machine machine;
  DriverHealth health;  ///< empty for simulated GPUs
};

/// Detects the GPUs and the driver's health. It initialises CUDA, so only the command line may call
/// it. If TORCH_ARCH_GUARD_SYSROOT is set, /proc and /sys are read under that directory.
ExaminedMachine examine_machine();

}  // namespace torch_arch_guard
