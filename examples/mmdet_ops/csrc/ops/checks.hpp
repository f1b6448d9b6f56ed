// This file holds the argument checks that several ops share.
#pragma once

#include <ATen/core/Tensor.h>

namespace mmdet_ops {

struct Argument {
  const char* name;
  const at::Tensor& tensor;
};

inline void check_floating(const Argument& argument) {
  const at::ScalarType type = argument.tensor.scalar_type();
  TORCH_CHECK_TYPE(type == at::kFloat || type == at::kDouble || type == at::kHalf, argument.name,
                   " must be float32, float64 or float16, but is ", type, "; convert it with ",
                   argument.name, ".float()");
}

inline void check_same_device(const Argument& argument, const Argument& leader) {
  TORCH_CHECK_VALUE(argument.tensor.device() == leader.tensor.device(), argument.name, " is on ",
                    argument.tensor.device(), " but ", leader.name, " is on ",
                    leader.tensor.device(), "; move it with ", argument.name, ".to(", leader.name,
                    ".device)");
}

// Checks that `argument` is a vector with one value for each row (dim 0) or column (dim 1) of
// `leader`, on the same device.
inline void check_one_for_each(const Argument& argument, const Argument& leader, int64_t dim) {
  const int64_t length = leader.tensor.size(dim);
  TORCH_CHECK_VALUE(argument.tensor.dim() == 1 && argument.tensor.size(0) == length, argument.name,
                    " must have shape [", length, "], one value for each ",
                    dim == 0 ? "row" : "column", " of ", leader.name, ", but has shape ",
                    argument.tensor.sizes());
  check_same_device(argument, leader);
}

}  // namespace mmdet_ops
