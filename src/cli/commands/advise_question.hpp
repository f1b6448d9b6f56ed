// This header turns the options of the `advise` command into the inputs of `advise()`.

#pragma once

#include <optional>
#include <vector>

#include "cli/advice/advise.hpp"
#include "cli/commands/machines.hpp"

namespace torch_arch_guard::cli {

/// Question stores the machines, the Python and the constraints to advise for. Whatever the options
/// leave out is taken from the local host.
struct Question {
  std::vector<NamedMachine> machines;
  std::optional<PythonEnvironment> python;
  Constraints constraints;
};

/// Builds the Question from the options of `advise`. Throws Error for an invalid option.
Question parse_question(const AdviseOptions& options);

}  // namespace torch_arch_guard::cli
