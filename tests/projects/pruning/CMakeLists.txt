# Each source shows one way in which pruned headers could change a program that still compiles. It
# uses no other name from torch, because every name would keep a header from being pruned.
cmake_minimum_required(VERSION 3.24)
project(pruned LANGUAGES CXX)

find_package(TorchArchGuard REQUIRED)
torch_arch_guard_add_extension(
  pruned
  SOURCES autograd.cpp casters.cpp factories.cpp kernel.cu library.cpp macros.cpp maths.cpp overloads.cpp
)
