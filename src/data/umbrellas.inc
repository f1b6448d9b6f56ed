// torch's headers that mostly gather others, by the end of their paths below its include folder.
// clang-format off
"/ATen/ATen.h",
"/ATen/Functions.h",
"/ATen/NativeFunctions.h",
"/ATen/Operators.h",
"/ATen/cuda/CUDAContext.h",
"/ATen/cuda/CUDAContextLight.h",
"/torch/all.h",
"/torch/extension.h",
"/torch/python.h",
"/torch/script.h",
"/torch/torch.h",
"/torch/types.h",
