__global__ void add_one(float* value) { *value += 1; }

// 0 if the kernel ran and gave the right answer, else CUDA's error code.
extern "C" int launch() {
  float* value = nullptr;
  if (const cudaError_t error = cudaMallocManaged(&value, sizeof *value)) return error;
  *value = 41;
  add_one<<<1, 1>>>(value);
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error == cudaSuccess && *value != 42) error = cudaErrorUnknown;
  cudaFree(value);
  return error;
}
