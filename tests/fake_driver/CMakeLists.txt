# This directory builds fakes of the NVIDIA driver's two libraries, libcuda and NVML.
find_path(
  TAG_NVIDIA_INCLUDE
  nvml.h
  HINTS
  ENV CUDA_HOME
  ENV CUDA_PATH
  /usr/local/cuda
  PATH_SUFFIXES include
  DOC "A directory with NVIDIA's nvml.h and cuda.h; ./dev test takes it from their wheels"
  REQUIRED
)

function(add_fake_library name source)
  add_library(fake_${name} SHARED ${source})
  target_include_directories(fake_${name} SYSTEM PRIVATE "${TAG_NVIDIA_INCLUDE}")
  set_target_properties(
    fake_${name}
    PROPERTIES
      OUTPUT_NAME ${name}
      SOVERSION 1
      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fake_driver"
      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fake_driver"
  )
endfunction()
if(WIN32)
  add_fake_library(nvml nvml.cpp)
  add_fake_library(nvcuda cuda.cpp)
  set_target_properties(fake_nvml fake_nvcuda PROPERTIES PREFIX "")
else()
  add_fake_library(nvidia-ml nvml.cpp)
  add_fake_library(cuda cuda.cpp)
endif()
