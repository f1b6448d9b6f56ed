#include "cli/advice/unlisted_gpus.hpp"

#include "common/machine_files/pci.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {

void add_unlisted_gpus(Machine& machine) {
  if (!machine.devices.empty() || machine.simulated || os::environment("CUDA_VISIBLE_DEVICES"))
    return;
  for (const int id : pci_gpus(os::system_root())) {
    const std::optional<ArchRange> archs = archs_of_pci_id(id);
    if (!archs) continue;
    const std::string name = "PCI id " + describe_pci_id(id);
    machine.devices.push_back({0, name, archs->oldest, ""});
    if (archs->newest.generation() != archs->oldest.generation()) {
      machine.devices.push_back({0, name, archs->newest, ""});
    }
  }
}

}  // namespace torch_arch_guard
