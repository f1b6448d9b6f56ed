# This file defines _tag_enter_build, with which `run` intercepts the configure of a project that
# builds against torch.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.24...4.1)

# Makes `run` intercept later configures of this build directory too. When a file changes, CMake
# configures again by itself and takes torch from its cache, so the hook in find_package(Torch) is
# not reached. This function therefore appends a hook to CMakeSystem.cmake, which the first
# project() always loads. The hook does nothing outside `run`, and is deleted with the CMakeFiles
# directory.
function(_tag_intercept_later_configures)
  set(file "${CMAKE_BINARY_DIR}/CMakeFiles/${CMAKE_VERSION}/CMakeSystem.cmake")
  file(STRINGS "${file}" found REGEX "_tag_enter_build")
  if(NOT found)
    file(
      APPEND "${file}"
      [[

if(EXISTS "$ENV{TORCH_ARCH_GUARD_RUN_CMAKE}/before_project.cmake")
  include("$ENV{TORCH_ARCH_GUARD_RUN_CMAKE}/enter.cmake")
  _tag_enter_build()
endif()
]]
    )
  endif()
  # src/cli/run/unintercepted_builds.cpp looks for this marker to learn that the build was
  # intercepted.
  file(WRITE "${CMAKE_BINARY_DIR}/CMakeFiles/TorchArchGuard/entered" "")
endfunction()

# Intercepts the current configure, unless it has been intercepted already, is a try_compile(), or
# has loaded TorchArchGuard itself. A function must pass PARENT_SCOPE as the argument, so that the
# search variables for torch are set in its directory's scope.
macro(_tag_enter_build)
  get_property(_tag_is_entered GLOBAL PROPERTY _TAG_ENTERED)
  get_property(_tag_is_trial GLOBAL PROPERTY IN_TRY_COMPILE)
  get_property(_tag_is_guarded GLOBAL PROPERTY _TAG_HELPER SET)
  if(NOT (_tag_is_entered OR _tag_is_trial OR _tag_is_guarded))
    set_property(GLOBAL PROPERTY _TAG_ENTERED ON)
    _tag_load_and_prepare()
    foreach(_tag_name Torch_DIR CMAKE_SYSTEM_APPBUNDLE_PATH)
      get_property(_tag_value GLOBAL PROPERTY _TAG_FOR_${_tag_name})
      if(_tag_value)
        set(${_tag_name} "${_tag_value}" ${ARGN})
      endif()
    endforeach()
    unset(_tag_value)
  endif()
  unset(_tag_is_entered)
  unset(_tag_is_trial)
  unset(_tag_is_guarded)
endmacro()

function(_tag_load_and_prepare)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  # If the project's policies are older than CMake 3.12, a Torch_ROOT variable causes a warning.
  if("$ENV{Torch_ROOT}" STREQUAL "$ENV{TORCH_ARCH_GUARD_RUN_CMAKE}/Torch")
    unset(ENV{Torch_ROOT})
  endif()
  include("${here}/../detail/locations.cmake")
  include("${here}/../detail/modules.cmake")
  _tag_project_has(is_guarded uses_arch_guard)
  if(is_guarded)
    return()
  endif()
  _tag_intercept_later_configures()
  if(CMAKE_CROSSCOMPILING)
    _tag_note(notice "${CMAKE_SOURCE_DIR} is built as it would be without run, as it sets CMAKE_SYSTEM_NAME to cross-compile")
  else()
    include("${here}/prepare.cmake")
    _tag_prepare_unmodified_project()
  endif()
endfunction()

cmake_policy(POP)
