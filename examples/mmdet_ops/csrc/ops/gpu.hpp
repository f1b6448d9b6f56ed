// This file selects and checks the GPU, which every op does before it launches a kernel.
#pragma once

#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

#include <torch_arch_guard/check_device.hpp>

namespace mmdet_ops {

// DeviceScope makes `device` the current device for its lifetime. If this module or libtorch has no
// code for that GPU, the constructor throws TorchArchGuard's explanation, where a launch would only
// say "no kernel image is available". For the CPU it does nothing.
class DeviceScope {
 public:
  explicit DeviceScope(c10::Device device) {
    if (!device.is_cuda()) return;
    torch_arch_guard::check_device(device.index());
    guard_.set_device(device);
  }

 private:
  c10::cuda::OptionalCUDAGuard guard_;
};

inline cudaStream_t current_stream() { return c10::cuda::getCurrentCUDAStream(); }

}  // namespace mmdet_ops
