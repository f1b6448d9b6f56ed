#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/machine/machine.hpp"

/// Why the probe saw what it saw: the error codes and kernel files that it has no use for.
namespace torch_arch_guard {

struct GpuMemory {
  std::string id;  ///< the GPU's UUID
  std::uint64_t total = 0;
  std::uint64_t free = 0;

  /// Under 5% is left, and under the gibibyte in which a small job could still start.
  bool is_full() const { return free < total / 20 && free < (1U << 30U); }
};

struct DriverHealth {
  std::string
      no_answer;        ///< the complaint if it did not answer in time; nothing else is known then
  std::string libcuda;  ///< the file that the loader took; empty if there is none
  std::optional<int> cuda_init;  ///< what cuInit returned
  std::optional<int> nvml_init;  ///< what nvmlInit returned
  std::string kernel_module;     ///< its version; empty if it is not loaded
  bool is_open_module = false;
  bool in_wsl = false;
  bool may_be_confined = false;  ///< a scheduler or a container may have given it no GPU
  std::vector<GpuMemory> gpus;   ///< all that NVML lists, visible or not
  std::vector<int> pci_gpus;     ///< the device ids of NVIDIA's GPUs on the bus
};

/// Empty if NVML does not report it.
std::optional<GpuMemory> memory_of(const DriverHealth& health, const Device& device);

struct ExaminedMachine {
  Machine machine;
  DriverHealth health;  ///< empty for simulated GPUs
};

/// Initialises CUDA, so only the command line may call it. TORCH_ARCH_GUARD_SYSROOT names a
/// directory that stands in for the one that holds /proc and /sys.
ExaminedMachine examine_machine();

}  // namespace torch_arch_guard
