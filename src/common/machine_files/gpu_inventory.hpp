// This header collects the GPUs that a machine file lists, and groups them into machines.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard::machine_files {

/// GpuRow stores what a machine file says about one GPU.
struct GpuRow {
  std::string where;  ///< the row's location for error messages, such as "line 3"
  std::string name;
  /// The compute capability as written; if it is empty, the name is looked up.
  std::string capability = {};
  std::optional<Driver> driver = {};
  std::optional<int> pci_id = {};
};

/// GpuInventory stores the distinct GPUs of a machine file, as one machine for each driver.
class GpuInventory {
 public:
  /// Adds a GPU. Throws Error if its compute capability cannot be determined.
  void add(const GpuRow& row);
  /// Adds a GPU as `add` does, but accepts a GPU with an unknown name and no capability, because
  /// `devices --json` lists such GPUs too.
  void add_allowing_unknown(const GpuRow& row);
  void mark_simulated() { simulated_ = true; }

  std::vector<Machine> machines() const;

 private:
  /// Returns the machine for the row's driver, creating it if necessary. Returns null if an
  /// identical row has already been added.
  Machine* machine_for(const GpuRow& row);

  std::set<std::string> seen_;
  std::map<std::string, std::size_t> by_driver_;
  std::vector<Machine> machines_;
  bool simulated_ = false;
};

}  // namespace torch_arch_guard::machine_files
