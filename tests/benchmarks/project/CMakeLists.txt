# This project has one module that links libtorch, built with the guard only if GUARDED is set.
cmake_minimum_required(VERSION 3.24)
project(overhead LANGUAGES CXX)

if(GUARDED)
  find_package(TorchArchGuard REQUIRED)
else()
  set(CMAKE_CUDA_ARCHITECTURES 86)
  enable_language(CUDA)
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

python_add_library(overhead MODULE overhead.cpp ../../projects/kernel.cu)
target_link_options(overhead PRIVATE LINKER:--gc-sections,--no-as-needed -s)
target_link_libraries(overhead PRIVATE "${TORCH}/lib/libtorch.so")
if(GUARDED)
  target_compile_definitions(overhead PRIVATE GUARDED)
  torch_arch_guard_target(overhead)
endif()
