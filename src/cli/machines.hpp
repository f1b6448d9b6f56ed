#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "runtime/machine/machine.hpp"

namespace torch_arch_guard::cli {

struct NamedMachine {
  std::string file;  ///< empty unless it was read from one
  Machine machine;
};

/// One machine per --machine, and one for --gpu; this one, where both are silent. --driver replaces
/// each one's driver. A name that covers several chips gives a device for each, and like GPUs give
/// one.
std::vector<NamedMachine> machines_in_question(const MachineOptions& options);

/// An option's arch list, or with a leading @ that of a file. `option` names it in an error.
std::string arch_list_from(const std::string& argument, const char* option);

}  // namespace torch_arch_guard::cli
