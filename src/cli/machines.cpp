#include "cli/machines.hpp"

#include <algorithm>

#include "machine/gpu_names.hpp"
#include "machine/probe.hpp"

namespace torch_arch_guard::cli {

Machine machine_in_question(const Strings& gpus, const std::optional<std::string>& driver) {
  Machine machine;
  std::vector<Device> candidates;
  if (gpus.empty()) {
    machine = probe(Probe::kTool);
    candidates = machine.alternatives;
    candidates.insert(candidates.end(), machine.devices.begin(), machine.devices.end());
  } else {
    machine.driver = simulated_driver();
    machine.simulated = machine.driver.has_value();
  }
  for (const std::string& list : gpus) {
    for (const std::vector<Device>& chips : find_gpus(list, "--gpu")) {
      candidates.insert(candidates.end(), chips.begin(), chips.end());
    }
  }
  if (driver) machine.driver = parse_driver(*driver, "--driver");

  machine.alternatives.clear();
  machine.devices.clear();
  for (const Device& device : candidates) {
    const auto same = [&](const Device& other) {
      return other.capability == device.capability && other.name == device.name;
    };
    if (device.capability && std::none_of(machine.devices.begin(), machine.devices.end(), same)) {
      machine.devices.push_back(device);
    }
  }
  if (machine.devices.empty()) {
    fail({"no GPU is visible here.\nFix: say which to ask about, as in --gpu 8.6 or ",
          "--gpu \"RTX 3090\"; add --driver 535 to check the driver too."});
  }
  return machine;
}

}  // namespace torch_arch_guard::cli
