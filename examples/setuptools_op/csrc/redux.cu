#include "row_sum.hpp"

// __reduce_add_sync does not compile for archs below 8.0.
__global__ void redux_kernel(Rows rows) {
  const unsigned sum = __reduce_add_sync(kAllLanes, lane_sum(rows));
  if (threadIdx.x == 0) rows.sums[blockIdx.x] = sum;
}

void sum_by_redux(Rows rows, cudaStream_t stream) {
  redux_kernel<<<rows.count, kWarp, 0, stream>>>(rows);
}
