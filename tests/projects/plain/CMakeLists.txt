# This project has one module that does not use torch. Tests pass the guard's options in OPTIONS,
# and nvcc's in OWN_FLAGS.
cmake_minimum_required(VERSION 3.24)
project(plain LANGUAGES CXX ${EARLY_LANGUAGES})
if(OWN_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES ${OWN_ARCHITECTURES})
endif()
if(VENDORED)
  add_subdirectory("${VENDORED}" vendored)
endif()
find_package(TorchArchGuard 0.1 REQUIRED)
include(../common.cmake)

add_module(plain ../kernel.cu)
target_compile_options(plain PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${OWN_FLAGS}>")
if(SUFFIX)
  set_target_properties(plain PROPERTIES SUFFIX ${SUFFIX})
endif()
torch_arch_guard_target(plain ${OPTIONS})
