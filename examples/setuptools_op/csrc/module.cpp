// This file defines the Python module, which picks the row-sum kernel that the GPU can run.
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/csrc/utils/pybind.h>

#include <limits>
#include <torch_arch_guard/check_device.hpp>

#include "row_sum.hpp"

namespace {

void launch(Rows rows, c10::DeviceIndex device) {
  torch_arch_guard::check_device(device);
#ifdef TORCH_ARCH_GUARD_HAS_REDUX
  if (torch_arch_guard::group_runs_on_device("redux", device)) {
    sum_by_redux(rows, c10::cuda::getCurrentCUDAStream());
    return;
  }
#endif
  sum_by_shuffle(rows, c10::cuda::getCurrentCUDAStream());
}

at::Tensor row_sum(const at::Tensor& matrix) {
  TORCH_CHECK(matrix.dim() == 2 && matrix.scalar_type() == at::kInt &&
                  matrix.size(0) <= std::numeric_limits<int>::max(),
              "row_sum needs an int32 matrix of fewer than 2^31 rows");
  if (!matrix.is_cuda() || matrix.numel() == 0) return matrix.sum(1, false, at::kInt);

  const c10::cuda::CUDAGuard on_device(matrix.device());
  const at::Tensor values = matrix.contiguous();
  at::Tensor sums = values.new_empty({values.size(0)});
  launch({static_cast<const unsigned*>(values.data_ptr()), static_cast<unsigned*>(sums.data_ptr()),
          static_cast<unsigned>(values.size(0)), values.size(1)},
         values.device().index());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return sums;
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("row_sum", &row_sum); }
