// This file turns CUDA's status codes into exceptions.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace mmdet_ops::cuda {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("mmdet_ops: CUDA error: ") + cudaGetErrorString(status));
  }
}

}  // namespace mmdet_ops::cuda
