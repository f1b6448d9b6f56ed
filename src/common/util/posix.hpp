// This file declares the calls that process_posix.cpp needs and that differ between Linux and
// macOS.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace torch_arch_guard::os::posix {

/// Returns the name of a UTF-8 locale that setlocale accepts on every release of the operating
/// system.
const char* utf8_locale();
/// Returns this process's environment in the form that posix_spawn takes.
char** variables();
/// Creates a pipe with close-on-exec set on both ends. Returns whether that succeeded.
bool open_pipe(int (&ends)[2]);
/// Implements `os::peek_input` for the case that the input is a pipe.
std::string peek_pipe(int source, std::uint64_t skip, std::chrono::milliseconds timeout);

}  // namespace torch_arch_guard::os::posix
