// This file checks that pruning keeps torch's own factory functions. Without them, torch::zeros is
// at::zeros, which ignores requires_grad.
#include <torch/torch.h>

#define LIKE(name) torch::name##_like

namespace short_for = torch;

namespace {

at::Tensor unqualified(at::TensorOptions options) {
  using torch::full;
  return full({2}, 3.0, options);
}

}  // namespace

std::vector<at::Tensor> made_by_factories() {
  static float blob[] = {7, 7};
  const auto options = torch::dtype(torch::kFloat).requires_grad(true);
  const at::Tensor plain = torch::zeros({2});
  return {plain,
          torch::zeros({2}, options),
          LIKE(ones)(plain, options),
          short_for::linspace(2, 2, 2, options),
          unqualified(options),
          torch::tensor({4.0, 4.0}, options),
          torch::from_blob(blob, {2}, options)};
}
