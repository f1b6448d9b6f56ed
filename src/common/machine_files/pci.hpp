// This header identifies GPUs by their PCI device ids. For a GPU that the driver no longer
// supports, the id is all that is known. It also distinguishes chips that share a product name.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// Returns the device ids of the NVIDIA GPUs on the PCI bus. `root` is the directory that contains
/// sys/, normally "/".
std::vector<int> pci_gpus(const std::string& root);

/// Returns the device id in a text such as lspci's "[10de:1287]" or nvidia-smi's "0x128710DE".
std::optional<int> pci_id_in(std::string_view text);
/// Formats a device id with NVIDIA's vendor id, as in "10de:1287".
std::string describe_pci_id(int id);

/// ArchRange stores the oldest and newest arch that a PCI device id may stand for.
struct ArchRange {
  Arch oldest;
  Arch newest;
};
/// Returns the archs that a PCI device id may stand for. Returns nothing for Turing and later GPUs,
/// which common/tables/pci_generations.inc does not list.
std::optional<ArchRange> archs_of_pci_id(int id);

/// Removes from `chips`, the candidates for one GPU name, those whose arch does not match the PCI
/// device id. If none matches, `chips` becomes one device with the id's oldest arch.
void narrow_by_pci_id(std::vector<Device>& chips, int id);

}  // namespace torch_arch_guard
