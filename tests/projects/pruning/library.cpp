// This file checks that pruning keeps the specialisations that infer an op's schema from its C++
// types, although no source names them.
#include <torch/extension.h>

namespace {

std::tuple<torch::Tensor, int64_t> scale(const torch::Tensor& input, double factor,
                                         const std::optional<torch::Tensor>& shift) {
  return {shift ? input * factor + *shift : input * factor, input.numel()};
}

torch::Tensor negate(const torch::Tensor& input) { return -input; }

}  // namespace

TORCH_LIBRARY(pruned, library) {
  library.def("scale", &scale);
  library.def("negate(Tensor input) -> Tensor");
}

TORCH_LIBRARY_IMPL(pruned, CPU, library) { library.impl("negate", &negate); }
