#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/machine.hpp"

/// A GPU's PCI device id. It is all that is known of one that the driver has dropped, and it tells
/// apart the chips that were sold under one name.
namespace torch_arch_guard {

/// Those of NVIDIA's GPUs on the bus. `root` is "/", or a copy of /sys's parent.
std::vector<int> pci_gpus(const std::string& root);

/// From lspci's "[10de:1287]" or nvidia-smi's "0x128710DE".
std::optional<int> pci_id_in(std::string_view text);
std::string describe_pci_id(int id);  ///< "10de:1287"

struct ArchRange {
  Arch oldest;
  Arch newest;
};
/// Empty for Turing and later.
std::optional<ArchRange> archs_of_pci_id(int id);

/// Leaves those of a name's chips that have this id; if none does, the id wins.
void narrow_by_pci_id(std::vector<Device>& chips, int id);

}  // namespace torch_arch_guard
