# This project's targets and source groups have names that CMake treats as false. Tests set
# LEFT_OUT to the name of a group that no planned GPU can run.
cmake_minimum_required(VERSION 3.24)
project(odd_names LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_80,code=sm_80")

add_library(off STATIC ../kernel.cu)
add_library(odd::kernels ALIAS off)

python_add_library(n MODULE ../module.cpp)
target_compile_definitions(n PRIVATE MODULE=n)
target_link_libraries(n PRIVATE odd::kernels)
torch_arch_guard_target(n ARCHS 8.6 9.0)
torch_arch_guard_source_archs(n SOURCES ../shapes/hopper.cu ARCHS 9.0a NAME no)
if(DEFINED LEFT_OUT)
  torch_arch_guard_source_archs(n SOURCES ../shapes/callee.cu ARCHS 12.0a NAME ${LEFT_OUT})
endif()
