# This project has a pybind11 module and a nanobind module. Both use multi-phase initialisation.
cmake_minimum_required(VERSION 3.24)
project(bindings LANGUAGES CXX CUDA)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(nanobind CONFIG REQUIRED)
find_package(TorchArchGuard REQUIRED)

pybind11_add_module(with_pybind11 with_pybind11.cpp ../kernel.cu)
torch_arch_guard_target(with_pybind11)

nanobind_add_module(with_nanobind with_nanobind.cpp ../kernel.cu)
torch_arch_guard_target(with_nanobind)
