#pragma once

#include <string>
#include <vector>

#include "cli/commands/commands.hpp"
#include "runtime/machine/machine.hpp"

namespace torch_arch_guard::cli {

struct NamedMachine {
  std::string file;  ///< empty unless it was read from one
  Machine machine;
  std::vector<Device> unknown = {};  ///< those without a capability, which `machine` leaves out
  bool shares_file = false;          ///< with a machine that has another driver

  /// " in a100.csv", with the driver if that is needed to tell; empty without a file.
  std::string whereabouts(std::string_view preposition = " in ") const;
  /// "A100 (8.0) in a100.csv".
  std::string label(const Device& device) const;
  Json driver_json() const;
};

/// One machine per driver of each --machine, and one for --gpu; this one, where both are silent.
/// --driver replaces each one's driver. A name that covers several chips gives a device for each,
/// and like GPUs give one.
std::vector<NamedMachine> machines_in_question(const MachineOptions& options);
/// What an answer for all of them gives as `simulated`.
bool any_is_simulated(const std::vector<NamedMachine>& machines);
/// Whether a machine file has a GPU of unknown capability.
bool any_is_incomplete(const std::vector<NamedMachine>& machines);

}  // namespace torch_arch_guard::cli
