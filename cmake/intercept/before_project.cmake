# CMake runs this file at the start of the first project(). It arranges for `run` to intercept the
# configure as soon as the toolchain file has been read.
unset(CMAKE_PROJECT_INCLUDE_BEFORE CACHE)
if(NOT DEFINED ENV{TORCH_ARCH_GUARD_RUN_CMAKE})
  return()
endif()

# CMake reads CMAKE_PROJECT_TOP_LEVEL_INCLUDES just before it enables the first language, which
# calls this function. The variable is watched instead of set, so that the project's own value still
# applies.
function(_tag_before_languages)
  if(CMAKE_SYSTEM_LOADED)
    _tag_enter_build(PARENT_SCOPE)
  endif()
endfunction()
include("${CMAKE_CURRENT_LIST_DIR}/enter.cmake")
variable_watch(CMAKE_PROJECT_TOP_LEVEL_INCLUDES _tag_before_languages)
