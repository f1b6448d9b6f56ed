# This project builds a torch extension with the README's two lines. FIND_TORCH says whether it
# also finds torch's own CMake package, "before" or "after" TorchArchGuard.
cmake_minimum_required(VERSION 3.24)
project(torch_extension LANGUAGES CXX)

if(FIND_TORCH STREQUAL "before")
  find_package(Torch REQUIRED)
endif()
find_package(TorchArchGuard REQUIRED)
torch_arch_guard_add_extension(nms_ext SOURCES bindings.cpp scale.cu)
if(FIND_TORCH STREQUAL "after")
  find_package(Torch REQUIRED)
endif()
if(FIND_TORCH)
  target_link_libraries(nms_ext PRIVATE ${TORCH_LIBRARIES})
  add_library(bystander SHARED ../kernel.cu)
endif()
