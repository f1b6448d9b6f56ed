// This file implements MMDET_OPS_CPU_FALLBACK=1, which computes on the CPU when this module has no
// code for the GPU.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdlib>
#include <string_view>
#include <torch_arch_guard/check_device.hpp>

#include "ops/tensors.hpp"

namespace mmdet_ops {

inline bool falls_back(c10::Device device) {
  if (!device.is_cuda() || torch_arch_guard::runs_on_device(device.index())) return false;
  const char* setting = std::getenv("MMDET_OPS_CPU_FALLBACK");
  if (setting == nullptr || std::string_view(setting) != "1") return false;
  TORCH_WARN_ONCE("mmdet_ops has no GPU code for ", device,
                  ", so its ops copy their tensors to the CPU and compute there "
                  "(MMDET_OPS_CPU_FALLBACK=1). Rebuild it for this GPU to get its speed back.");
  return true;
}

// Copies a tensor to the CPU by copying the whole span of memory under it. Tensor::cpu() would
// first run a kernel to make a strided tensor contiguous, and libtorch may lack code for this GPU
// too.
inline at::Tensor to_cpu(const at::Tensor& tensor) {
  if (tensor.is_contiguous()) return tensor.cpu();
  int64_t span = 1;
  for (int64_t dim = 0; dim < tensor.dim(); ++dim)
    span += (tensor.size(dim) - 1) * tensor.stride(dim);
  return tensor.as_strided({span}, {1}).cpu().as_strided(tensor.sizes(), tensor.strides());
}

inline OptionalTensor to_cpu(const OptionalTensor& tensor) {
  return tensor.has_value() ? OptionalTensor(to_cpu(*tensor)) : tensor;
}

}  // namespace mmdet_ops
