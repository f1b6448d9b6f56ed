// This table lists parts of the names of TH's and THC's tensor types and of their headers. torch
// has removed them, and they have no shim.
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
