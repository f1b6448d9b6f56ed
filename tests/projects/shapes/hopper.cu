__global__ void hopper_kernel(int* value) { *value = 90; }
