#include "row_sum.hpp"

__global__ void shuffle_kernel(Rows rows) {
  unsigned sum = lane_sum(rows);
  for (int step = kWarp / 2; step > 0; step /= 2) sum += __shfl_down_sync(kAllLanes, sum, step);
  if (threadIdx.x == 0) rows.sums[blockIdx.x] = sum;
}

void sum_by_shuffle(Rows rows, cudaStream_t stream) {
  shuffle_kernel<<<rows.count, kWarp, 0, stream>>>(rows);
}
