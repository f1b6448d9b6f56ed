#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

/// The operating-system calls that the runtime makes. One source file per platform defines them,
/// and is empty on the others. Text is UTF-8, and paths come back with forward slashes.
namespace torch_arch_guard::os {

std::optional<std::string> environment(const char* name);
bool exists(const std::string& path);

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
