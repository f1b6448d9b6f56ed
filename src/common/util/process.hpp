#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

/// Operating-system calls that only the tools make. No module links them.
namespace torch_arch_guard::os {

/// The first call of `main`. Sets the process up for UTF-8, and returns the arguments that follow
/// the program's name.
Strings start_program(int argc, char** argv);

struct Finished {
  /// 128 + the signal if it was killed, as at the time limit. A crash on Windows is negative.
  int exit_code = 0;
  std::string output;  ///< standard output and error
};

/// Runs a program without a shell. Empty if it could not be started.
std::optional<Finished> run(const Strings& command,
                            std::chrono::seconds limit = std::chrono::seconds(30));
/// Replaces this process, or on Windows ends it with the command's exit code. Throws if that fails.
[[noreturn]] void exec(const Strings& command);

/// The directories of a variable such as PATH.
Strings search_path(const char* variable);
/// What a path with * or ? in its last part stands for, where the shell leaves that to programs.
Strings expand_wildcards(const std::string& pattern);
bool is_program(const std::string& path);
/// Opens a file that does not exist yet for writing bytes. Null, with `errno` set, if that fails.
std::FILE* create_new_file(const std::string& path);
/// The running program's own file.
std::string own_path();

/// Whether standard output (1) or error (2) is a terminal that takes escape sequences.
bool is_terminal(int descriptor);
/// Takes the next bytes of standard input. Empty at its end.
std::string read_input();
/// Up to `most` bytes of a file or a pipe. Throws Error, whose text continues a sentence that
/// starts with the path; also for a pipe that nobody opens for writing.
std::string read_start(const std::string& path, std::size_t most);
/// Some of what follows the next `skip` bytes of standard input, all of which stays there for
/// whoever shares it. Empty unless it is a file or a pipe, at its end, or if none come in time.
/// macOS cannot do this for a pipe.
std::string peek_input(std::uint64_t skip, std::chrono::milliseconds patience);

/// `text.find(part, from)`, by the fastest means that the C library has.
std::size_t find_bytes(std::string_view text, std::string_view part, std::size_t from);
/// A C++ name from its Itanium mangling. Empty if it is none, or if the platform cannot tell.
std::optional<std::string> demangle(const char* symbol);

}  // namespace torch_arch_guard::os
