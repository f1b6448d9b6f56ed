cmake_minimum_required(VERSION 3.24)
project(libtorch_app LANGUAGES CXX)

find_package(TorchArchGuard REQUIRED)
add_executable(libtorch_app main.cpp saxpy.cu)
target_link_libraries(libtorch_app PRIVATE TorchArchGuard::torch)
torch_arch_guard_target(libtorch_app)
