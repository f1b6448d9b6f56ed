// This file reproduces CUDA's rules for which GPUs a process sees, and in what order. NVML ignores
// those rules, so they are applied to its list.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// Visibility stores the environment variables that control which GPUs CUDA sees, and their order.
struct Visibility {
  std::optional<std::string> devices;  ///< the value of CUDA_VISIBLE_DEVICES
  bool pci_order = false;              ///< whether CUDA_DEVICE_ORDER is PCI_BUS_ID

  static Visibility from_environment();
  /// Returns whether CUDA_VISIBLE_DEVICES hides every GPU on any machine, so that probing is
  /// pointless.
  bool hides_all() const;
  /// Returns the ids of the MIG instances that CUDA_VISIBLE_DEVICES names.
  Strings mig_ids() const;
};

/// Returns a Machine with the GPUs that CUDA would see. `physical` lists all GPUs in PCI order, and
/// `instances` lists the MIG instances that NVML could resolve.
Machine visible_devices(std::vector<Device> physical, const Visibility& visibility,
                        const std::vector<Device>& instances = {});

}  // namespace torch_arch_guard
