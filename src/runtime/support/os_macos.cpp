// This file implements the calls of os.hpp that are specific to macOS.
#ifdef __APPLE__

#include <mach-o/dyld.h>

#include "runtime/support/os.hpp"

namespace torch_arch_guard::os {

// NVIDIA has no driver for macOS, so no library is loaded. Trying would be unsafe, because dlopen
// on macOS also searches the current directory.
void* driver_function(DriverLibrary /*library*/, const char* /*name*/) { return nullptr; }

Strings loaded_libraries() {
  Strings paths;
  for (std::uint32_t i = 0; i < _dyld_image_count(); ++i) {
    // The path is null if another thread has just unloaded a library.
    if (const char* path = _dyld_get_image_name(i)) paths.emplace_back(path);
  }
  return paths;
}

}  // namespace torch_arch_guard::os

#endif
