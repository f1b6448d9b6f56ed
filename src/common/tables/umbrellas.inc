// This table lists torch's umbrella headers: those that mostly just include other headers, or that
// every operator's header includes without needing to. Each entry is the end of a path below
// torch's include directory.
// clang-format off
"/ATen/ATen.h",
"/ATen/Context.h",
"/ATen/DeviceGuard.h",
"/ATen/Functions.h",
"/ATen/NativeFunctions.h",
"/ATen/Operators.h",
"/ATen/TensorUtils.h",
"/ATen/cuda/CUDAContext.h",
"/ATen/cuda/CUDAContextLight.h",
"/torch/all.h",
"/torch/extension.h",
"/torch/python.h",
"/torch/script.h",
"/torch/torch.h",
"/torch/types.h",
