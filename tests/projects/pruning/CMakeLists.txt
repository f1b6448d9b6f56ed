# Each source stands for one way in which leaner headers could change a program that still compiles,
# and names nothing else, since every name would keep a header.
cmake_minimum_required(VERSION 3.24)
project(lean LANGUAGES CXX)

find_package(TorchArchGuard REQUIRED)
torch_arch_guard_add_extension(
  lean
  SOURCES autograd.cpp casters.cpp factories.cpp kernel.cu library.cpp macros.cpp maths.cpp overloads.cpp
)
