# Each module of this project passes arch flags to nvcc in a different way, and asks for 8.0.
cmake_minimum_required(VERSION 3.24)
project(own_flags LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)
include(../common.cmake)

set(pair arch=compute_80,code=sm_80)
set(cuda "$<COMPILE_LANGUAGE:CUDA>")

add_module(joined ../kernel.cu)
target_compile_options(joined PRIVATE "$<${cuda}:-DKEPT;-gencode=${pair};-lineinfo>")
target_compile_options(joined PRIVATE "$<$<BOOL:OFF>:$<${cuda}:-arch=sm_35>>")

add_module(apart ../kernel.cu)
target_compile_options(apart PRIVATE $<${cuda}:-gencode ${pair}>)

add_module(shell ../kernel.cu)
target_compile_options(
  shell
  PRIVATE "$<${cuda}:SHELL:--generate-code arch=compute_80$<COMMA>code=[sm_80] -DKEPT>"
)

add_library(settings INTERFACE)
target_compile_options(settings INTERFACE "$<${cuda}:-gencode=${pair}>")
add_module(inherited ../kernel.cu)
target_link_libraries(inherited PRIVATE settings)
add_library(bystander SHARED ../kernel.cu)
target_link_libraries(bystander PRIVATE settings)
set_target_properties(bystander PROPERTIES CUDA_ARCHITECTURES OFF)

add_library(kernels STATIC ../kernel.cu)
set_target_properties(kernels PROPERTIES COMPILE_FLAGS "-DKEPT -arch=compute_80 -code=sm_80")
add_module(in_library)
target_link_libraries(in_library PRIVATE kernels)

add_module(by_source ../kernel.cu ../shapes/hopper.cu)
set_source_files_properties(../shapes/hopper.cu PROPERTIES COMPILE_FLAGS "${SOURCE_FLAGS}")

foreach(
  module
  joined
  apart
  shell
  inherited
  in_library
  by_source
)
  torch_arch_guard_target(${module})
endforeach()
