#pragma once

#include <optional>
#include <vector>

#include "cli/advice/advise.hpp"
#include "cli/commands/machines.hpp"

namespace torch_arch_guard::cli {

/// What `advise` is asked: its options, and this machine wherever they are silent.
struct Question {
  std::vector<NamedMachine> machines;
  std::optional<PythonEnvironment> python;
  Demands demands;
};

/// Throws Error for an option that cannot be understood.
Question question_of(const AdviseOptions& options);

}  // namespace torch_arch_guard::cli
