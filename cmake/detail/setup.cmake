# What find_package(TorchArchGuard) does. It runs in the caller's directory scope, since only there
# can a language be enabled. Private commands start with _tag_, private properties with _TAG_.
cmake_policy(VERSION 3.24...4.1)

include("${CMAKE_CURRENT_LIST_DIR}/modules.cmake")

if(NOT CMAKE_CXX_COMPILER_LOADED)
  enable_language(CXX)
endif()

_tag_detect()
_tag_prepare_cuda(_tag_enable)
if(_tag_enable)
  # CMake would try requested archs on nvcc here, and fail less helpfully than the plan does.
  if(DEFINED CMAKE_CUDA_ARCHITECTURES OR NOT "$ENV{CUDAARCHS}" STREQUAL "")
    set(_tag_archs "${CMAKE_CUDA_ARCHITECTURES}")
    set(CMAKE_CUDA_ARCHITECTURES OFF)
    enable_language(CUDA)
    unset(CMAKE_CUDA_ARCHITECTURES)
    if(NOT _tag_archs STREQUAL "" AND NOT _tag_archs STREQUAL "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
      set(CMAKE_CUDA_ARCHITECTURES "${_tag_archs}")
    endif()
    unset(_tag_archs)
  else()
    enable_language(CUDA)
  endif()
  _tag_note_filled_architectures()
endif()
unset(_tag_enable)

_tag_add_runtime()
_tag_add_torch()
