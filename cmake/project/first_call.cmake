# This file defines placeholder macros for the public commands when TorchArchGuard is vendored. A
# subdirectory cannot enable the CUDA language for its parent, so each macro first calls
# find_package(TorchArchGuard) in the caller's directory, which defines the real commands.
if(COMMAND torch_arch_guard_target)
  return()
endif()

macro(_tag_find_self)
  if(CMAKE_CURRENT_FUNCTION AND NOT CMAKE_CUDA_COMPILER_LOADED)
    message(
      FATAL_ERROR
      " TorchArchGuard: CMake cannot enable CUDA inside the function ${CMAKE_CURRENT_FUNCTION}.\n"
      " Fix: put find_package(TorchArchGuard REQUIRED) before the call of that function."
    )
  endif()
  find_package(TorchArchGuard REQUIRED)
endmacro()

macro(torch_arch_guard_add_extension)
  _tag_find_self()
  torch_arch_guard_add_extension(${ARGV})
endmacro()

macro(torch_arch_guard_source_archs)
  _tag_find_self()
  torch_arch_guard_source_archs(${ARGV})
endmacro()

macro(torch_arch_guard_target)
  _tag_find_self()
  torch_arch_guard_target(${ARGV})
endmacro()
