#pragma once

#include "cli/run/entry.hpp"

/// Runs a command so that signals, job control and the terminal work as if nothing stood between
/// it and its caller. Only Linux has these functions.
namespace torch_arch_guard::run {

/// How a command ended.
struct Ending {
  int exit_code = 0;
  int signal = 0;  ///< the signal that killed it, if any

  bool succeeded() const { return exit_code == 0 && signal == 0; }
};

/// Runs the command with these variables set, and waits for it. From then on this process blocks
/// all signals, and closes the files that it inherited, apart from its own output.
Ending supervise(const Strings& command, const Variables& variables);

/// Ends this process in the same way.
[[noreturn]] void end_as(Ending ending);

}  // namespace torch_arch_guard::run
