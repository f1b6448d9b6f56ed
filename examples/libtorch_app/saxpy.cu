#include "saxpy.hpp"

__global__ void saxpy_kernel(float a, const float* x, float* y, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

cudaError_t saxpy(float a, const float* x, float* y, int count, cudaStream_t stream) {
  constexpr int kThreads = 256;
  saxpy_kernel<<<(count + kThreads - 1) / kThreads, kThreads, 0, stream>>>(a, x, y, count);
  return cudaGetLastError();
}
