// This file registers an op that runs the guard's check for the given device.
#include <torch/library.h>

#include <torch_arch_guard/check_device.hpp>

TORCH_LIBRARY(guarded, library) {
  library.def("checked", [](int64_t index) {
    torch_arch_guard::check_device(static_cast<int>(index));
    return index;
  });
}
