#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "support/text.hpp"

/// Operating-system calls that only the tools make. No module links them.
namespace torch_arch_guard::os {

struct Finished {
  int exit_code = 0;   ///< 128 + the signal if it was killed, as at the time limit
  std::string output;  ///< standard output and error
};

/// Runs a program without a shell. Empty if it could not be started.
std::optional<Finished> run(const Strings& command,
                            std::chrono::seconds limit = std::chrono::seconds(30));
/// Replaces this process. Throws if that fails.
[[noreturn]] void exec(const Strings& command);

/// The folders of a variable such as PATH.
Strings search_path(const char* variable);
bool is_program(const std::string& path);
bool is_terminal(int descriptor);
/// The running program's own file.
std::string own_path();

}  // namespace torch_arch_guard::os
