// This table lists the prefixes of the names that torch has removed, and that the shims in
// torch_arch_guard/legacy define.
// clang-format off
"AT_CHECK",
"AT_INDEX_ERROR",
"AT_WARN",
"THArgCheck",
"THAssert",
"THCCeilDiv",
"THCNumerics",
"THCRoundUp",
"THCState",
"THCuda",
"THDoubleBlas_",
"THError",
"THFloatBlas_",
