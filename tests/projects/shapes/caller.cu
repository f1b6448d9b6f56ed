// This kernel calls a device function in callee.cu, so the two files need a device link.
__device__ int callee(int value);
__global__ void caller(int* value) { *value = callee(*value); }
