// This file declares the two row-sum kernels' launchers, and the code that the kernels share.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

/// Rows describes a matrix and the array for its row sums. One warp sums each row. The values are
/// unsigned, so that a sum wraps around as torch's int32 does.
struct Rows {
  const unsigned* values;
  unsigned* sums;
  unsigned count;
  std::int64_t length;
};

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xffffffff;

void sum_by_shuffle(Rows rows, cudaStream_t stream);
void sum_by_redux(Rows rows, cudaStream_t stream);

#ifdef __CUDACC__
__device__ inline unsigned lane_sum(Rows rows) {
  unsigned sum = 0;
  for (std::int64_t i = threadIdx.x; i < rows.length; i += kWarp) {
    sum += rows.values[blockIdx.x * rows.length + i];
  }
  return sum;
}
#endif
