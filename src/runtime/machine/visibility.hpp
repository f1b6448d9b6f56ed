#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/machine.hpp"

/// CUDA's own rules for which GPUs a process sees, and in what order. NVML knows nothing of them.
namespace torch_arch_guard {

struct Visibility {
  std::optional<std::string> devices;  ///< CUDA_VISIBLE_DEVICES
  bool pci_order = false;              ///< CUDA_DEVICE_ORDER is PCI_BUS_ID

  static Visibility from_environment();
  /// Whether no machine could have a visible GPU, so that probing is pointless.
  bool hides_all() const;
  /// The ids of MIG instances in `devices`.
  Strings mig_ids() const;
};

/// `physical` is in PCI order. `instances` holds the MIG ids that could be resolved.
Machine visible_devices(std::vector<Device> physical, const Visibility& visibility,
                        const std::vector<Device>& instances = {});

}  // namespace torch_arch_guard
