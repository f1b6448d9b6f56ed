# This project's modules have unusual entry points. `ops` has none, and uses no Python symbol.
cmake_minimum_required(VERSION 3.24)
project(entry_points LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)
include(../common.cmake)

python_add_library(ops MODULE ../kernel.cu)
torch_arch_guard_target(ops ARCHS 8.6)

python_add_library(slots MODULE slots.cpp ../kernel.cu)
torch_arch_guard_target(slots ARCHS 8.6)

add_executable(without_python without_python.cpp)
target_link_libraries(without_python PRIVATE ${CMAKE_DL_LIBS})
