#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/machine.hpp"

/// The calls into NVML and libcuda. Every failure becomes an empty result.
namespace torch_arch_guard {

struct NvmlView {
  std::string driver_version;     ///< the kernel module's
  std::vector<Device> devices;    ///< all of them, in PCI order
  std::vector<Device> instances;  ///< those of the requested MIG ids that exist
};

std::optional<NvmlView> query_nvml(const Strings& mig_ids);

/// Safe before CUDA is initialised. Empty for the toolkit's stub.
std::optional<Version> libcuda_version();
/// Slow, and breaks CUDA in processes forked afterwards.
void initialize_cuda();
/// The visible devices in CUDA's order; empty unless CUDA is initialised.
std::optional<std::vector<Device>> libcuda_devices();

}  // namespace torch_arch_guard
