# One torch-free module. Tests pass the guard's options in OPTIONS, and nvcc's in OWN_FLAGS.
cmake_minimum_required(VERSION 3.24)
project(plain LANGUAGES CXX ${EARLY_LANGUAGES})
find_package(TorchArchGuard 0.1 REQUIRED)
include(../common.cmake)

add_module(plain ../kernel.cu)
target_compile_options(plain PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${OWN_FLAGS}>")
torch_arch_guard_target(plain ${OPTIONS})
