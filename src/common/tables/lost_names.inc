// Parts of the names of TH's and THC's own tensors and of their headers. Nothing stands in for those.
// clang-format off
"THCApply",
"THCReduce",
"THCTensor",
"THCUNN",
"THCudaTensor",
"THFloatTensor",
"THIntTensor",
"THLongTensor",
"THNN",
"THTensor",
