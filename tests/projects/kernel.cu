// Most test projects compile this small kernel.
__global__ void add_one(float* value) { *value += 1; }

// Launches the kernel. Returns 0 if it gave the right answer, and otherwise CUDA's error code.
extern "C" int launch() {
  float* on_gpu = nullptr;
  float value = 41;
  if (const cudaError_t error = cudaMalloc(&on_gpu, sizeof value)) return error;
  cudaMemcpy(on_gpu, &value, sizeof value, cudaMemcpyHostToDevice);
  add_one<<<1, 1>>>(on_gpu);
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess)
    error = cudaMemcpy(&value, on_gpu, sizeof value, cudaMemcpyDeviceToHost);
  if (error == cudaSuccess && value != 42) error = cudaErrorUnknown;
  cudaFree(on_gpu);
  return error;
}
