// Between torch's tensors and the kernels' plain pointers.
#pragma once

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include <utility>

#include "common/scalar.hpp"
#include "cpu/kernels.hpp"

namespace mmdet_ops {

// c10::optional in old torch, std::optional in new.
using OptionalTensor = decltype(std::declval<c10::IValue>().toOptional<at::Tensor>());

// The dtype of Math<T>.
inline at::ScalarType math_type(const at::Tensor& tensor) {
  return tensor.scalar_type() == at::kDouble ? at::kDouble : at::kFloat;
}

// The dtype that the kernels read: a GPU widens halves as it loads them, the CPU beforehand.
inline at::ScalarType kernel_type(const at::Tensor& tensor) {
  return tensor.is_cuda() ? tensor.scalar_type() : math_type(tensor);
}

inline at::Tensor packed(const at::Tensor& tensor, at::ScalarType type) {
  return (tensor.scalar_type() == type ? tensor : tensor.to(type)).contiguous();
}

inline at::Tensor packed(const OptionalTensor& tensor, at::ScalarType type) {
  return tensor.has_value() ? packed(*tensor, type) : at::Tensor();
}

// Null for an undefined or empty tensor.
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

// A cpu::ParallelFor that obeys torch.set_num_threads.
inline void torch_threads(int64_t count, int64_t grain, const cpu::Work& work) {
  at::parallel_for(0, count, grain, work);
}

}  // namespace mmdet_ops
