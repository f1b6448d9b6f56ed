#pragma once

#include <chrono>
#include <cstdint>
#include <string>

/// What process_posix.cpp needs and Linux and macOS do differently.
namespace torch_arch_guard::os::posix {

/// A name for setlocale that every release of the system knows.
const char* utf8_locale();
/// The process's environment, as posix_spawn takes it.
char** variables();
/// Both ends are closed by exec.
bool open_pipe(int (&ends)[2]);
/// `peek_input`, for a pipe.
std::string peek_pipe(int source, std::uint64_t skip, std::chrono::milliseconds patience);

}  // namespace torch_arch_guard::os::posix
