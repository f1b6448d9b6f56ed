// This file holds the only use of CUDA's launch syntax. The tests replace it to run kernels on the
// CPU.
#pragma once

#include <cuda_runtime.h>

#include "cuda/check.cuh"

namespace mmdet_ops::cuda {

template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t stream,
            const Arguments&... arguments) {
  kernel<<<grid, block, 0, stream>>>(arguments...);
  check(cudaGetLastError());
}

}  // namespace mmdet_ops::cuda
