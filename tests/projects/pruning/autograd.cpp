// This file checks that a custom autograd function works with pruned headers.
#include <torch/all.h>

namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct DoubledGradient : torch::autograd::Function<DoubledGradient> {
  static torch::Tensor forward(AutogradContext* context, const torch::Tensor& input) {
    context->saved_data["factor"] = 2.0;
    context->save_for_backward({input});
    return input * input;
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): torch's signature
  static variable_list backward(AutogradContext* context, variable_list gradients) {
    const torch::Tensor input = context->get_saved_variables()[0];
    return {gradients[0] * 2 * input * context->saved_data["factor"].toDouble()};
  }
};

}  // namespace

at::Tensor with_doubled_gradient(const at::Tensor& input) { return DoubledGradient::apply(input); }
