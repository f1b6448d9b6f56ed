# Runs in the first project() of somebody else's build, before any language is enabled.

# try_compile reads this variable too, and CMake 4.5 fails where it is not the build folder's own.
if("$ENV{CMAKE_TOOLCHAIN_FILE}" STREQUAL "$ENV{TORCH_ARCH_GUARD_RUN_CMAKE}/toolchain.cmake")
  if("$ENV{TORCH_ARCH_GUARD_RUN_TOOLCHAIN}" STREQUAL "")
    unset(ENV{CMAKE_TOOLCHAIN_FILE})
  else()
    set(ENV{CMAKE_TOOLCHAIN_FILE} "$ENV{TORCH_ARCH_GUARD_RUN_TOOLCHAIN}")
  endif()
endif()

# Only a sieve, which spares other projects the survey. What the targets link decides.
function(_tag_is_foreign_torch_project out)
  set(${out} OFF PARENT_SCOPE)
  set(top "${CMAKE_SOURCE_DIR}")
  file(
    GLOB files
    "${top}/*/CMakeLists.txt"
    "${top}/*/*/CMakeLists.txt"
    "${top}/*.cmake"
    "${top}/cmake/*.cmake"
  )
  set(text "")
  foreach(file "${top}/CMakeLists.txt" ${files})
    if(EXISTS "${file}")
      file(STRINGS "${file}" lines REGEX "^[^#]*([Tt]orch|TORCH)")
      string(APPEND text "${lines}")
    endif()
  endforeach()
  set(uses "[(] *Torch|(import|from) torch|[Tt]orch_|TORCH_(LIB|INC|INSTALL)|libtorch")
  if(
    text MATCHES "${uses}"
    AND NOT text MATCHES "TorchArchGuard|torch_arch_guard"
    AND NOT CMAKE_CROSSCOMPILING
  )
    set(${out} ON PARENT_SCOPE)
  endif()
endfunction()

_tag_is_foreign_torch_project(_tag_is_foreign)
if(_tag_is_foreign)
  cmake_policy(PUSH)
  cmake_policy(VERSION 3.24...4.1)
  include("${CMAKE_CURRENT_LIST_DIR}/../detail/locations.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/../detail/modules.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/prepare.cmake")
  cmake_policy(POP)
  _tag_prepare_foreign_project()
endif()
unset(_tag_is_foreign)
