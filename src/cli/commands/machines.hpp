// This header turns the options --machine, --gpu and --driver into the machines that a command
// reports on.

#pragma once

#include <string>
#include <vector>

#include "cli/commands/commands.hpp"
#include "runtime/machine/machine.hpp"

namespace torch_arch_guard::cli {

/// NamedMachine stores a target machine, and the machine file that it came from.
struct NamedMachine {
  std::string file;  ///< the machine file's path; empty if the machine was not read from a file
  Machine machine;
  /// The devices of unknown compute capability, which `machine` leaves out.
  std::vector<Device> unknown = {};
  bool shares_file = false;  ///< whether the same file also lists a machine with another driver

  /// Returns a phrase such as " in a100.csv", which also names the driver if the file has several.
  /// Returns "" if the machine has no file.
  std::string describe_source(std::string_view preposition = " in ") const;
  /// Returns a device's label for reports, such as "A100 (8.0) in a100.csv".
  std::string label(const Device& device) const;
  Json driver_json() const;
};

/// Returns the machines that the options describe: one for each driver in each --machine file, and
/// one for all --gpu values. With neither option, it returns the local host. --driver replaces
/// every machine's driver. A GPU name that covers several chips gives one device for each chip, and
/// identical GPUs are merged.
std::vector<NamedMachine> target_machines(const MachineOptions& options);
/// Returns whether any of the machines is simulated, which is the value of the JSON field
/// `simulated`.
bool any_is_simulated(const std::vector<NamedMachine>& machines);
/// Returns whether a machine file lists a named GPU whose compute capability is unknown.
bool any_is_incomplete(const std::vector<NamedMachine>& machines);

}  // namespace torch_arch_guard::cli
