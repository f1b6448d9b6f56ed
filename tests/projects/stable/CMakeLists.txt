# This project has one stable-ABI module. Tests add a source in EXTRA, and definitions in OWN.
cmake_minimum_required(VERSION 3.24)
project(stable LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)

torch_arch_guard_add_extension(stable ${OPTIONS} SOURCES ../module.cpp "${EXTRA}")
target_compile_definitions(stable PRIVATE MODULE=stable CPU_ONLY ${OWN})
