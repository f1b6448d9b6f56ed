// This file binds one function, which doubles a tensor on the CPU or on a GPU.
#include <torch/csrc/utils/pybind.h>

void scale_on_gpu(float* values, int count, float factor);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("doubled", [](const at::Tensor& input) {
    if (!input.is_cuda()) return input.mul(2);
    at::Tensor result = input.contiguous().clone();
    scale_on_gpu(result.data_ptr<float>(), static_cast<int>(result.numel()), 2);
    return result;
  });
}
