#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard::machine_files {

/// What a file says of one GPU.
struct Sighting {
  std::string where;  ///< "line 3"
  std::string name;
  std::string capability = {};  ///< if empty, the name decides
  std::optional<Driver> driver = {};
  std::optional<int> pci_id = {};
};

/// Sorts GPUs by their drivers. `add` throws Error for one that cannot be told.
class Census {
 public:
  void add(const Sighting& sighting);
  /// Keeps one of an unknown name without a capability, as `devices --json` lists those too.
  void add_or_keep(const Sighting& sighting);
  void mark_simulated() { simulated_ = true; }

  std::vector<Machine> machines() const;

 private:
  /// Null if its like has been added.
  Machine* machine_for(const Sighting& sighting);

  std::set<std::string> seen_;
  std::map<std::string, std::size_t> by_driver_;
  std::vector<Machine> machines_;
  bool simulated_ = false;
};

}  // namespace torch_arch_guard::machine_files
