// This file declares the function that launches the example's CUDA kernel.
#pragma once

#include <cuda_runtime_api.h>

/// Computes y += a * x on the GPU.
cudaError_t saxpy(float a, const float* x, float* y, int count, cudaStream_t stream);
