#pragma once

#include <cuda_runtime_api.h>

/// y += a * x, on the GPU.
cudaError_t saxpy(float a, const float* x, float* y, int count, cudaStream_t stream);
