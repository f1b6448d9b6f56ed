# This project cross-builds a guarded program and, if it is given a torch, two modules.
#
# nvcc has no MinGW or aarch64 host here, so CUDA is not enabled and CMake ignores kernel.cu. The
# package still plans with the nvcc in NVCC, and fatbin.cpp embeds FATBIN, which that nvcc made.
cmake_minimum_required(VERSION 3.24)
project(cross LANGUAGES CXX)
set(CMAKE_CUDA_COMPILER "${NVCC}")
set(CMAKE_CUDA_COMPILER_LOADED ON)
find_package(TorchArchGuard REQUIRED)

set(kernel ../../projects/kernel.cu fatbin.cpp)
set_source_files_properties(
  fatbin.cpp
  PROPERTIES COMPILE_DEFINITIONS FATBIN="${FATBIN}" OBJECT_DEPENDS "${FATBIN}"
)
if(NOT MSVC)
  add_link_options(-s LINKER:--gc-sections)
endif()

add_executable(program program.cpp ${kernel})
torch_arch_guard_target(program ARCHS 8.6+PTX)

if(Torch_DIR)
  torch_arch_guard_add_extension(nms_ext SOURCES ../../projects/module.cpp ${kernel} ARCHS 8.6+PTX)
  target_compile_definitions(nms_ext PRIVATE MODULE=nms_ext)
  torch_arch_guard_add_extension(no_entry_point SOURCES ${kernel} ARCHS 8.6+PTX)
endif()
