// This file converts between torch's tensors and the plain pointers that the kernels take.
#pragma once

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include <utility>

#include "common/scalar.hpp"
#include "cpu/kernels.hpp"

namespace mmdet_ops {

// OptionalTensor is c10::optional<Tensor> in old torch releases, and std::optional in new ones.
using OptionalTensor = decltype(std::declval<c10::IValue>().toOptional<at::Tensor>());

// Returns the dtype in which the kernels compute on `tensor`, which matches Math<T>.
inline at::ScalarType math_type(const at::Tensor& tensor) {
  return tensor.scalar_type() == at::kDouble ? at::kDouble : at::kFloat;
}

// Returns the dtype in which the kernels read `tensor`. GPU kernels widen halves as they load them,
// but for the CPU a half tensor is converted to float first.
inline at::ScalarType kernel_type(const at::Tensor& tensor) {
  return tensor.is_cuda() ? tensor.scalar_type() : math_type(tensor);
}

inline at::Tensor packed(const at::Tensor& tensor, at::ScalarType type) {
  return (tensor.scalar_type() == type ? tensor : tensor.to(type)).contiguous();
}

inline at::Tensor packed(const OptionalTensor& tensor, at::ScalarType type) {
  return tensor.has_value() ? packed(*tensor, type) : at::Tensor();
}

// Returns the tensor's data pointer, or null for an undefined or empty tensor.
template <typename T>
T* data(const at::Tensor& tensor) {
  return tensor.defined() && tensor.numel() > 0 ? static_cast<T*>(tensor.data_ptr()) : nullptr;
}

// Calls run(T{}) with the C++ type of a kernel_type().
template <typename Run>
auto with_cpu_type(at::ScalarType type, Run run) {
  return type == at::kDouble ? run(double{}) : run(float{});
}

template <typename Run>
auto with_gpu_type(at::ScalarType type, Run run) {
  return type == at::kHalf ? run(Half{}) : with_cpu_type(type, run);
}

// Implements cpu::ParallelFor with torch's thread pool, so that torch.set_num_threads applies.
inline void torch_threads(int64_t count, int64_t grain, const cpu::Work& work) {
  at::parallel_for(0, count, grain, work);
}

}  // namespace mmdet_ops
