# This project knows nothing of TorchArchGuard, and asks for GPUs that nvcc has since dropped.
cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 60 70)
project(thirdparty LANGUAGES CXX)
if(STEER)
  set(CMAKE_CUDA_ARCHITECTURES 52)
endif()
enable_language(CUDA)
set(CMAKE_CXX_STANDARD 14)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND
    "${Python_EXECUTABLE}" -c
    "import torch; print(torch.cuda.get_device_capability(), torch.__path__[0], end='')"
  OUTPUT_VARIABLE answer
  COMMAND_ERROR_IS_FATAL ANY
)
message(STATUS "Asked: ${answer}")
string(REGEX REPLACE "^[^/]*" "" torch "${answer}")
add_subdirectory(ops)
