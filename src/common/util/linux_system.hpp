#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/util/process.hpp"

/// The operating-system calls of the launcher, which runs on Linux alone.
namespace torch_arch_guard::compile {

/// Runs a compiler for as long as it takes. Throws Error if it cannot be started.
os::Finished run_compiler(const Strings& command, bool keep_errors = true);

/// The file that a command's first word runs, with links resolved.
std::string real_program(const std::string& word);

/// Empty if it cannot be read. It need not have a size, as those in /proc do not.
std::string read_file(const std::string& path);
/// Makes its directories too.
bool write_file(const std::string& path, std::string_view text);
/// Ninja builds again if a header is newer than the start of the command that read it. An
/// hour allows for a file server's clock, and does not invite a purge by age.
void make_old(const std::string& path);

/// The cores that this process may run on.
int allowed_cores();
/// The arguments of the nearest Ninja above this process; empty if there is none.
Strings ninja_arguments();

/// Held until it is destroyed or its process dies.
class FileLock {
 public:
  enum class State : std::uint8_t { kHeld, kBusy, kImpossible };

  FileLock(const std::string& path, bool wait);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  State state() const { return state_; }

 private:
  int descriptor_;
  State state_ = State::kImpossible;
};

}  // namespace torch_arch_guard::compile
