// This table lists the torch libraries that an extension may link, for any torch from 1.0 on, in
// link order.
// clang-format off
"torch",
"torch_cpu",
"torch_cuda",
"torch_cuda_cu",
"torch_cuda_cpp",
"torch_hip",
"caffe2",
"caffe2_gpu",
"c10",
"c10_cuda",
"c10_hip",
"torch_python",
