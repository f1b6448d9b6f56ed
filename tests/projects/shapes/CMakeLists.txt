# This project has one module for each way in which real projects arrange their CUDA targets.
cmake_minimum_required(VERSION 3.24)
project(shapes LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)
include(../common.cmake)

string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_80,code=sm_80")
add_library(bystander SHARED ../kernel.cu)
set_target_properties(bystander PROPERTIES CUDA_ARCHITECTURES OFF)

# CMake finishes this subdirectory, with the -gencode flag above, before a guarded target links it.
add_subdirectory(kernels)
add_module(with_static)
torch_arch_guard_target(with_static)
target_link_libraries(with_static PRIVATE shapes::kernels)

add_library(objects OBJECT ../kernel.cu)
add_module(with_objects $<TARGET_OBJECTS:objects>)
torch_arch_guard_target(with_objects ARCHS 9.0)

add_library(own_plan STATIC hopper.cu)
torch_arch_guard_target(own_plan ARCHS 8.0+PTX)
add_module(with_own_plan ../kernel.cu)
target_link_libraries(with_own_plan PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,own_plan>")
torch_arch_guard_target(with_own_plan)

add_library(shared_kernels SHARED ../kernel.cu)
torch_arch_guard_target(shared_kernels)
add_module(with_shared)
target_link_libraries(with_shared PRIVATE shared_kernels)
torch_arch_guard_target(with_shared)

# This library is also the baseline for the runtime's size, so it is linked as a guarded module is.
add_library(unguarded_kernels SHARED ../kernel.cu)
target_link_options(unguarded_kernels PRIVATE LINKER:--gc-sections)
add_module(with_unguarded_shared)
target_link_libraries(with_unguarded_shared PRIVATE unguarded_kernels)
torch_arch_guard_target(with_unguarded_shared)

# This module links CUDA code but calls none. Its entry point does not match the file's name.
python_add_library(unused MODULE ../module.cpp)
target_compile_definitions(unused PRIVATE CPU_ONLY MODULE=renamed)
target_link_libraries(unused PRIVATE shapes::kernels)
torch_arch_guard_target(unused)

add_module(separable ../kernel.cu caller.cu callee.cu)
set_target_properties(separable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
torch_arch_guard_target(separable)

add_module(grouped ../kernel.cu hopper.cu)
torch_arch_guard_target(grouped ARCHS 8.7 9.0 10.3+PTX)
torch_arch_guard_source_archs(grouped SOURCES hopper.cu ARCHS 9.0a)
torch_arch_guard_source_archs(grouped SOURCES callee.cu ARCHS 8.0+PTX NAME ampere)

add_module(left_out ../kernel.cu hopper.cu)
torch_arch_guard_source_archs(left_out SOURCES hopper.cu ARCHS 9.0a 10.0f)

python_add_library(packaged MODULE ../module.cpp ../kernel.cu)
torch_arch_guard_target(packaged POLICY warn)
target_compile_definitions(packaged PRIVATE MODULE=_C Py_LIMITED_API=0x03070000)
set_target_properties(
  packaged
  PROPERTIES OUTPUT_NAME _C SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY package
)

add_module(cpu_only $<$<BOOL:OFF>:../kernel.cu>)
target_compile_definitions(cpu_only PRIVATE CPU_ONLY)
torch_arch_guard_target(cpu_only)

# This library has no entry point, so only the manifest's start-up code keeps the manifest linked.
add_library(optimised SHARED ../kernel.cu)
set_property(
  SOURCE "${CMAKE_BINARY_DIR}/CMakeFiles/TorchArchGuard/optimised/manifest.cpp"
  PROPERTY COMPILE_OPTIONS -O2 -flto -fdata-sections
)
target_link_options(optimised PRIVATE -O2 -flto LINKER:--gc-sections -s)
torch_arch_guard_target(optimised)
