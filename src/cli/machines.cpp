#include "cli/machines.hpp"

#include "host/encoding.hpp"
#include "host/machine_file.hpp"
#include "runtime/machine/gpu_names.hpp"
#include "runtime/machine/probe.hpp"

namespace torch_arch_guard::cli {
namespace {

Machine named_gpus(const Strings& lists) {
  Machine machine;
  machine.driver = simulated_driver();
  machine.simulated = machine.driver.has_value();
  for (const std::string& list : lists) {
    for (const std::vector<Device>& chips : find_gpus(list, "--gpu")) {
      machine.devices.insert(machine.devices.end(), chips.begin(), chips.end());
    }
  }
  return machine;
}

}  // namespace

std::vector<NamedMachine> machines_in_question(const MachineOptions& options) {
  std::vector<NamedMachine> machines;
  machines.reserve(options.files.size() + 1);
  for (const std::string& file : options.files) {
    machines.push_back({file, read_machine_file(file, "--machine")});
  }
  if (!options.gpus.empty()) machines.push_back({"", named_gpus(options.gpus)});
  if (machines.empty()) machines.push_back({"", probe(Probe::kTool)});
  for (NamedMachine& named : machines) {
    Machine& machine = named.machine;
    if (options.driver) machine.driver = parse_driver(*options.driver, "--driver");
    machine.devices.insert(machine.devices.begin(), machine.alternatives.begin(),
                           machine.alternatives.end());
    machine.alternatives.clear();
    machine.devices = merge_machines({machine}).devices;
  }
  return machines;
}

std::string arch_list_from(const std::string& argument, const char* option) {
  if (has_utf16_mark(argument)) {
    fail({option, ": the text is UTF-16, which a command line cannot carry.\n",
          "Fix: name its file after an @, as in ", option, " @archs.txt."});
  }
  if (!starts_with(argument, "@")) return decode_text(argument);
  try {
    return read_saved_text(argument.substr(1));
  } catch (const Error& error) {
    fail({option, ": ", printable(argument.substr(1)), " ", error.what(),
          ".\nFix: after @, name a text file that holds an arch list."});
  }
}

}  // namespace torch_arch_guard::cli
