// This file has the kernel that bindings.cpp launches.
#include <c10/cuda/CUDAStream.h>

__global__ void scale(float* values, int count, float factor) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) values[i] *= factor;
}

void scale_on_gpu(float* values, int count, float factor) {
  scale<<<1, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(values, count, factor);
}
