// This example is a libtorch program that has its own CUDA kernel and uses no Python.
#include <ATen/ops/arange.h>
#include <ATen/ops/ones_like.h>
#include <c10/cuda/CUDAStream.h>

#include <exception>
#include <iostream>
#include <string_view>
#include <torch_arch_guard/check_device.hpp>

#include "saxpy.hpp"

namespace {

void compute() {
  const bool gpu = c10::cuda::device_count() > 0;
  const at::Tensor x = at::arange(100, at::dtype(at::kFloat).device(gpu ? at::kCUDA : at::kCPU));
  at::Tensor y = at::ones_like(x);
  if (gpu) {
    torch_arch_guard::check_device(x.device().index());
    C10_CUDA_CHECK(saxpy(2, x.data_ptr<float>(), y.data_ptr<float>(), static_cast<int>(x.numel()),
                         c10::cuda::getCurrentCUDAStream()));
  } else {
    y.add_(x, 2);
  }
  std::cout << "The sum on " << y.device() << " is " << y.sum().item<float>() << ".\n";
}

}  // namespace

int main() {
  try {
    // An executable has no Python import at which the guard could run, so it calls the check
    // itself.
    const std::string_view warning = torch_arch_guard::check_program();
    if (!warning.empty()) std::cerr << warning << '\n';
    compute();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
