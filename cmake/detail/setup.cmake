# This file does the work of find_package(TorchArchGuard). It runs in the caller's directory scope,
# because a language cannot be enabled inside a function. The names of private functions start with
# _tag_, and the names of private properties with _TAG_.
cmake_policy(VERSION 3.24...4.1)

include("${CMAKE_CURRENT_LIST_DIR}/modules.cmake")

if(NOT CMAKE_CXX_COMPILER_LOADED)
  enable_language(CXX)
endif()

_tag_detect()
_tag_prepare_cuda(_tag_enable)
if(_tag_enable)
  # enable_language() would test nvcc with the requested archs, and its error for an unsupported
  # arch is less helpful than the plan's. The archs are therefore turned off during the call.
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
