// This file declares the operating-system calls that the runtime makes. Each os_*.cpp defines them
// for one platform and is empty on the others; os_posix.cpp has what Linux and macOS share. All
// text is UTF-8, and returned paths use forward slashes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard::os {

/// Returns the value of an environment variable, or nullopt if it is not set.
std::optional<std::string> environment(const char* name);
bool exists(const std::string& path);
/// Returns the names of a directory's entries, unsorted. Returns none if it cannot be read.
Strings names_in(const std::string& directory);
/// Returns the directory that holds proc/ and sys/. That is "/", unless TORCH_ARCH_GUARD_SYSROOT
/// names a directory with copies of them.
inline std::string system_root() { return environment("TORCH_ARCH_GUARD_SYSROOT").value_or("/"); }

long long process_id();
void sleep_microseconds(long long count);
/// Job stores a function for a new thread to run, and the argument to call it with.
struct Job {
  void (*run)(void* argument);
  void* argument;
};
/// Starts a thread that runs `job` with all signals blocked, and returns the thread's handle, or 0
/// if no thread can be created. `job` must outlive the thread.
std::uintptr_t start_thread(const Job& job);
void join_thread(std::uintptr_t thread);

/// File holds a regular file open for reading. Opening anything else, such as a FIFO, throws Error
/// without blocking.
class File {
 public:
  explicit File(const std::string& path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  std::uint64_t size() const { return size_; }
  /// Reads exactly `length` bytes at `offset` into `out`, or throws Error.
  void read(std::uint64_t offset, char* out, std::size_t length) const;

 private:
  std::intptr_t handle_;
  std::uint64_t size_ = 0;
};

enum class DriverLibrary : std::uint8_t { kCuda, kNvml };

/// Loads one of the NVIDIA driver's libraries and returns the address of the function `name`, or
/// null if the library or the function is missing. The library stays loaded, because NVIDIA's
/// libraries do not unload safely.
void* driver_function(DriverLibrary library, const char* name);

/// Returns the path of the module or program that this code is linked into, or an empty string if
/// it is unknown.
std::string this_module_path();

/// Returns the paths of the shared libraries that are loaded in this process.
Strings loaded_libraries();

}  // namespace torch_arch_guard::os
