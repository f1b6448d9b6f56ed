# This project's libraries only register an op, so their sources have no Python entry point.
cmake_minimum_required(VERSION 3.24)
project(torch_ops LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)

add_library(registration OBJECT ops.cpp ../kernel.cu)
target_link_libraries(registration PUBLIC TorchArchGuard::torch TorchArchGuard::runtime)

add_library(ops SHARED)
target_link_libraries(ops PRIVATE registration)
torch_arch_guard_target(ops)

torch_arch_guard_add_extension(importable_ops SOURCES $<TARGET_OBJECTS:registration>)
