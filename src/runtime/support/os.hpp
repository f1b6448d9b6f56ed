#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

/// The operating-system calls that the runtime makes. One source file per platform defines them,
/// and is empty on the others; os_posix.cpp has what Linux and macOS share. Text is UTF-8, and
/// paths come back with forward slashes.
namespace torch_arch_guard::os {

std::optional<std::string> environment(const char* name);
bool exists(const std::string& path);
/// The names in a directory, in no order; none if it cannot be read.
Strings names_in(const std::string& directory);
/// Where /proc and /sys are: "/", unless TORCH_ARCH_GUARD_SYSROOT names a copy.
inline std::string system_root() { return environment("TORCH_ARCH_GUARD_SYSROOT").value_or("/"); }

long long process_id();
void sleep_microseconds(long long count);
struct Job {
  void (*run)(void* argument);
  void* argument;
};
/// Runs `job`, which must outlive it, in a thread that takes no signals. 0 if there can be none.
std::uintptr_t start_thread(const Job& job);
void join_thread(std::uintptr_t thread);

/// A regular file, open for reading. Anything else, such as a FIFO, throws without blocking.
class File {
 public:
  explicit File(const std::string& path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  std::uint64_t size() const { return size_; }
  /// Reads exactly `length` bytes, or throws.
  void read(std::uint64_t offset, char* out, std::size_t length) const;

 private:
  std::intptr_t handle_;
  std::uint64_t size_ = 0;
};

enum class DriverLibrary : std::uint8_t { kCuda, kNvml };

/// Null if the library or the function is missing. The library stays loaded, as NVIDIA's do not
/// unload safely.
void* driver_function(DriverLibrary library, const char* name);

/// The file of the module or program that this code is linked into; empty if unknown.
std::string own_module_path();

/// The paths of the shared libraries in this process.
Strings loaded_libraries();

}  // namespace torch_arch_guard::os
