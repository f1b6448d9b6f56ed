// Tests build this kernel for other archs than the rest of its module, usually for Hopper.
__global__ void hopper_kernel(int* value) { *value = 90; }
