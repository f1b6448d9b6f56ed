// caller.cu calls this device function, so the two files need a device link.
__device__ int callee(int value) { return value * 3; }
