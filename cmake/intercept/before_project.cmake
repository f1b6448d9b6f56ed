# Runs at the start of the first project(), and waits until the toolchain file has been read.
unset(CMAKE_PROJECT_INCLUDE_BEFORE CACHE)
if(NOT DEFINED ENV{TORCH_ARCH_GUARD_RUN_CMAKE})
  return()
endif()

# CMake reads this variable just before it enables the first language. Watching it, and not setting
# it, leaves the project's own value in force.
function(_tag_before_languages)
  if(CMAKE_SYSTEM_LOADED)
    _tag_enter_build(PARENT_SCOPE)
  endif()
endfunction()
include("${CMAKE_CURRENT_LIST_DIR}/enter.cmake")
variable_watch(CMAKE_PROJECT_TOP_LEVEL_INCLUDES _tag_before_languages)
