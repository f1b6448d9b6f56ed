// This module uses each shim that needs no GPU, so that test_legacy.py can check its behaviour.
#include <TH/TH.h>
#include <THC/THC.h>
#include <torch/extension.h>

#include <THC/THCNumerics.cuh>

extern THCState* undefined_state;
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): as old sources do
THCState* const kState = at::globalContext().lazyInitCUDA();

namespace {

void gemm(char on_a, char on_b, int m, int n, int k, const at::Tensor& a, const at::Tensor& b,
          float beta, at::Tensor& c) {
  THFloatBlas_gemm(on_a, on_b, m, n, k, 2, a.data<float>(), a.stride(0), b.data<float>(),
                   b.stride(0), beta, c.data<float>(), c.stride(0));
}

void gemv(char on_a, const at::Tensor& a, const at::Tensor& x, at::Tensor& y) {
  THDoubleBlas_gemv(on_a, a.size(1), a.size(0), 2, a.data<double>(), a.stride(0), x.data<double>(),
                    x.stride(0), 3, y.data<double>(), y.stride(0));
}

// Runs the code behind THCudaBlas_SgemmBatched and its variants on the CPU, for two products of
// 2 x 2 matrices.
void batched(const at::Tensor& a, const at::Tensor& b, at::Tensor& listed, at::Tensor& strided) {
  using Blas = torch_arch_guard::legacy::Blas<float, at::kCPU>;
  const float* each_a[] = {a.data<float>(), a.data<float>() + 4};
  const float* each_b[] = {b.data<float>(), b.data<float>() + 4};
  float* each_c[] = {listed.data<float>(), listed.data<float>() + 4};
  Blas::gemm_batched('n', 'n', 2, 2, 2, 1, each_a, 2, each_b, 2, 0, each_c, 2, 2);
  Blas::gemm_strided('n', 'n', 2, 2, 2, 1, each_a[0], 2, 4, each_b[0], 2, 4, 0,
                     strided.data<float>(), 2, 4, 2);
}

void complain(const std::string& how) {
  AT_CHECK(how != "check", "streamed ", 7);
  THArgCheck(how != "argument", 2, "printed %d", 7);
  THAssert(how != "assert");
  if (how == "error") THError("printed %s", "text");
  if (how == "index") AT_INDEX_ERROR("streamed ", 7);
  if (how == "warn") {
    AT_WARN("streamed ", 7);
  }
  if (how == "status") THCudaCheck(cudaErrorInvalidValue);
  if (how == "memory") THCudaFree(undefined_state, THCudaMalloc(undefined_state, 4));
  if (how == "stream") THCState_getCurrentStream(undefined_state);
  THCudaCheck(cudaSuccess);
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("gemm", &gemm).def("gemv", &gemv).def("batched", &batched);
  module.def("complain", torch::wrap_pybind_function(&complain));
  module.def("has_state",
             [] { return kState != nullptr && kState == at::globalContext().getTHCState(); });
  module.def("rounding",
             [](int number) { return std::pair(THCCeilDiv(number, 4), THCRoundUp(number, 4)); });
  module.def("numerics", [] {
    using Numerics = THCNumerics<float>;
    return Numerics::lt(Numerics::min(), -1e38F) && Numerics::eq(Numerics::div(1, 4), 0.25F);
  });
  module.def("item_size", [](const at::Tensor& tensor) {
    return AT_DISPATCH_FLOATING_TYPES(tensor.type(), "size", [] { return sizeof(scalar_t); });
  });
}
