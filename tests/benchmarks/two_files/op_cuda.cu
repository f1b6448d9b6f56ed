// This file has the kernel of the extension that bench_build.py builds.
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

constexpr int kThreads = 256;

template <typename Scalar>
__global__ void leaky_kernel(const Scalar* input, Scalar* output, Scalar slope, int64_t count) {
  const int64_t i = static_cast<int64_t>(blockIdx.x) * kThreads + threadIdx.x;
  if (i < count) output[i] = input[i] > Scalar(0) ? input[i] : Scalar(input[i] * slope);
}

torch::Tensor leaky_cuda(const torch::Tensor& input, double slope) {
  const c10::cuda::CUDAGuard guard(input.device());
  torch::Tensor output = torch::empty_like(input);
  const int64_t count = input.numel();
  if (count == 0) return output;
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(input.scalar_type(), "leaky_cuda", [&] {
    const auto stream = at::cuda::getCurrentCUDAStream();
    leaky_kernel<<<(count + kThreads - 1) / kThreads, kThreads, 0, stream>>>(
        input.data_ptr<scalar_t>(), output.data_ptr<scalar_t>(), scalar_t(slope), count);
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return output;
}
