// This is a typical extension, with its checks and bindings here and its kernel in op_cuda.cu.
#include <torch/extension.h>

#include <vector>

torch::Tensor leaky_cuda(const torch::Tensor& input, double slope);

namespace {

torch::Tensor leaky(const torch::Tensor& input, double slope) {
  TORCH_CHECK(input.is_floating_point(), "input must hold floating-point numbers");
  if (input.is_cuda()) return leaky_cuda(input.contiguous(), slope);
  return torch::where(input > 0, input, input * slope);
}

std::vector<torch::Tensor> leaky_and_mask(const torch::Tensor& input, double slope) {
  torch::Tensor mask = torch::zeros_like(input);
  return {leaky(input, slope), mask.masked_fill_(input > 0, 1)};
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("leaky", &leaky, "A leaky ReLU");
  module.def("leaky_and_mask", &leaky_and_mask);
}
