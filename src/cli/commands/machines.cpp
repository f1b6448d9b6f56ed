#include "cli/commands/machines.hpp"

#include <algorithm>

#include "cli/commands/output.hpp"
#include "common/machine_files/machine_file.hpp"
#include "common/machine_files/pci.hpp"
#include "runtime/machine/driver_version.hpp"
#include "runtime/machine/gpu_names.hpp"
#include "runtime/machine/probe.hpp"

namespace torch_arch_guard::cli {
namespace {

Machine named_gpus(const Strings& lists) {
  Machine machine;
  machine.driver = simulated_driver();
  machine.simulated = machine.driver.has_value();
  for (const std::string& list : lists) {
    std::vector<std::vector<Device>> gpus = find_gpus(list, "--gpu");
    for (std::vector<Device>& chips : gpus) {
      if (const auto id = pci_id_in(list); id && gpus.size() == 1) narrow_by_pci_id(chips, *id);
      machine.devices.insert(machine.devices.end(), chips.begin(), chips.end());
    }
  }
  return machine;
}

}  // namespace

std::string NamedMachine::describe_source(std::string_view preposition) const {
  if (file.empty()) return "";
  const bool needs_driver = shares_file && machine.driver;
  return concat({preposition, file, needs_driver ? " under " + describe(*machine.driver) : ""});
}

std::string NamedMachine::label(const Device& device) const {
  const std::string capability = to_string(device.capability.value_or(Arch{}));
  return concat({device.name.empty() ? capability : concat({device.name, " (", capability, ")"}),
                 describe_source()});
}

Json NamedMachine::driver_json() const {
  Machine bare;
  bare.driver = machine.driver;
  return to_json(bare)["driver"];
}

std::vector<NamedMachine> target_machines(const MachineOptions& options) {
  std::vector<NamedMachine> machines;
  machines.reserve(options.files.size() + 1);
  for (const std::string& file : options.files) {
    const std::vector<Machine> all = read_machine_file(file, "--machine");
    for (const Machine& machine : all) machines.push_back({file, machine, {}, all.size() > 1});
  }
  if (!options.gpus.empty()) machines.push_back({"", named_gpus(options.gpus)});
  if (machines.empty()) machines.push_back({"", probe(Probe::kTool)});
  for (NamedMachine& named : machines) {
    Machine& machine = named.machine;
    if (options.driver) machine.driver = parse_driver(*options.driver, "--driver");
    machine.devices.insert(machine.devices.begin(), machine.alternatives.begin(),
                           machine.alternatives.end());
    machine.alternatives.clear();
    const std::vector<Device> kinds = merge_machines({machine}).devices;
    machine.devices.clear();
    for (const Device& device : kinds) {
      (device.capability ? machine.devices : named.unknown).push_back(device);
      if (device.capability) continue;
      print_error(concat({printable(named.file), named.file.empty() ? "" : ": ",
                          unknown_gpu_notice(device), "."}));
    }
  }
  return machines;
}

bool any_is_incomplete(const std::vector<NamedMachine>& machines) {
  // A GPU without a name is ignored. Such a GPU was not allocated to the cluster job that saved the
  // machine file, so the driver could not read it.
  const auto is_named = [](const Device& device) { return !device.name.empty(); };
  return std::any_of(machines.begin(), machines.end(), [&](const NamedMachine& named) {
    return !named.file.empty() && std::any_of(named.unknown.begin(), named.unknown.end(), is_named);
  });
}

bool any_is_simulated(const std::vector<NamedMachine>& machines) {
  return std::any_of(machines.begin(), machines.end(),
                     [](const NamedMachine& named) { return named.machine.simulated; });
}

}  // namespace torch_arch_guard::cli
