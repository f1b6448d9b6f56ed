# A vendored package cannot enable CUDA for its parent, as only the parent's own directory can. So
# until find_package(TorchArchGuard) defines the real commands, these macros call it there.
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
