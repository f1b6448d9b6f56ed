// This file implements the `devices` command, which lists the visible GPUs and the driver.

#include "cli/commands/commands.hpp"
#include "cli/commands/output.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/machine/visibility.hpp"

namespace torch_arch_guard::cli {

int run_devices(Style style) {
  const Machine machine = probe(Probe::kTool);
  if (style == Style::kJson) {
    print_line(to_json(machine).dump(true));
    return kFine;
  }
  if (machine.simulated) print_line("This machine is simulated.");
  print_line(machine.driver ? "NVIDIA " + describe(*machine.driver) : "No NVIDIA driver.");
  for (const Device& device : machine.devices) {
    print_line(concat({"GPU ", decimal(device.index), "  ", describe(device)}));
  }
  if (machine.devices.empty()) {
    const std::optional<std::string> visible = Visibility::from_environment().devices;
    print_line(visible
                   ? concat({"No GPU is visible; CUDA_VISIBLE_DEVICES is ", quote(*visible), "."})
                   : "No GPU.");
  }
  return kFine;
}

}  // namespace torch_arch_guard::cli
