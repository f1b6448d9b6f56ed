// This file declares the operating-system calls that only the programs need, such as running a
// child process and reading standard input. Guarded modules do not link them.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard::os {

/// Sets the process up for UTF-8, and returns the arguments after the program's name. `main` must
/// call this first.
Strings start_program(int argc, char** argv);

/// Finished stores the exit code and the output of a child process.
struct Finished {
  /// The exit code is 128 plus the signal's number if the process was killed, as it is after a
  /// timeout. A crash on Windows gives a negative code.
  int exit_code = 0;
  std::string output;  ///< stdout and stderr together
};

/// Runs a program without a shell, and kills it after `limit`. Returns nullopt if it could not be
/// started.
std::optional<Finished> run(const Strings& command,
                            std::chrono::seconds limit = std::chrono::seconds(30));
/// Replaces this process with `command`. On Windows, runs the command and then exits with its exit
/// code. Throws Error if the command cannot be started.
[[noreturn]] void exec(const Strings& command);

/// Returns the directories listed in an environment variable such as PATH.
Strings search_path(const char* variable);
/// Expands * and ? in the last component of a path on Windows, where the shell leaves that to
/// programs. Elsewhere, or if nothing matches, returns the pattern itself.
Strings expand_wildcards(const std::string& pattern);
bool is_program(const std::string& path);
/// Creates a file that must not exist yet, and opens it for binary writing. Returns null, with
/// `errno` set, on failure.
std::FILE* create_new_file(const std::string& path);
/// Returns the path of the running program's executable.
std::string executable_path();

/// Returns whether stdout (1) or stderr (2) is a terminal that understands escape sequences.
bool is_terminal(int descriptor);
/// Reads the next chunk of standard input. Returns an empty string at the end of the input.
std::string read_input();
/// Reads up to `most` bytes from a file or a pipe. Throws Error on failure, including for a named
/// pipe that nothing opens for writing. The caller should put the path before the message.
std::string read_start(const std::string& path, std::size_t most);
/// Returns some of the bytes that follow the next `skip` bytes of standard input, without consuming
/// anything, so that another process can still read it all. Returns an empty string at the end of
/// the input, after `timeout`, or if the input is neither a file nor a pipe. On macOS a pipe always
/// gives an empty string.
std::string peek_input(std::uint64_t skip, std::chrono::milliseconds timeout);

/// Returns `text.find(part, from)`, using the fastest search that the C library offers.
std::size_t find_bytes(std::string_view text, std::string_view part, std::size_t from);
/// Demangles a C++ symbol in the Itanium format. Returns nullopt if `symbol` is not such a name, or
/// if the platform has no demangler for it.
std::optional<std::string> demangle(const char* symbol);

}  // namespace torch_arch_guard::os
