// This file includes no removed header. It uses names that these two headers once provided.
#include <THC/THCAtomics.cuh>
#include <THC/THCDeviceUtils.cuh>

__global__ void count_blocks(int* blocks, int items) { atomicAdd(blocks, THCCeilDiv(items, 64)); }

void launch(int* blocks) {
  count_blocks<<<1, 1>>>(blocks, 65);
  THCudaCheck(cudaGetLastError());
}
