// This file checks that pruning keeps what any of nvcc's passes needs. nvcc reads a source once for
// the host and once for each arch, and each pass may take other preprocessor branches.
#include <ATen/cuda/CUDAContext.h>
#include <torch/extension.h>

#include <ATen/cuda/Atomic.cuh>

template <typename Scalar>
__global__ void accumulate(const Scalar* input, Scalar* total) {
  Scalar value = input[threadIdx.x];
#if defined(__CUDA_ARCH__) && defined(TORCH_VERSION_MINOR)
  value = value * Scalar(TORCH_VERSION_MINOR);
#endif
  gpuAtomicAdd(total, std::max(Scalar(std::exp(value)), std::numeric_limits<Scalar>::lowest()));
}

void sum_of_exponentials(const torch::Tensor& input, const torch::Tensor& total) {
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, input.scalar_type(), "sum", [&] {
    accumulate<<<1, input.numel(), 0, at::cuda::getCurrentCUDAStream()>>>(
        input.data_ptr<scalar_t>(), total.data_ptr<scalar_t>());
  });
}

std::string seen_by_nvcc() {
#ifdef TORCH_CUDABLAS_CHECK
  return torch::ones({1}, torch::requires_grad()).requires_grad() ? "all" : "at::ones";
#else
  return "no macro";
#endif
}
