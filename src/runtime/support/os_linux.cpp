// This file implements the calls of os.hpp that are specific to Linux.
#ifdef __linux__

#include <dlfcn.h>
#include <link.h>

#include "runtime/support/os.hpp"

namespace torch_arch_guard::os {

void* driver_function(DriverLibrary library, const char* name) {
  const char* file = library == DriverLibrary::kCuda ? "libcuda.so.1" : "libnvidia-ml.so.1";
  void* handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
  return handle == nullptr ? nullptr : dlsym(handle, name);
}

Strings loaded_libraries() {
  Strings paths;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* found) {
        if (info->dlpi_name != nullptr) static_cast<Strings*>(found)->emplace_back(info->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

}  // namespace torch_arch_guard::os

#endif
