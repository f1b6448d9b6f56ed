# Points a foreign project at the right torch and toolkit, and answers what it asks about the GPU.
include("${CMAKE_CURRENT_LIST_DIR}/targets.cmake")

# Until the project has spoken, a cached list that came from the command line can be told from its own.
function(_tag_remember_users_lists)
  foreach(name TORCH_CUDA_ARCH_LIST CMAKE_CUDA_ARCHITECTURES)
    get_property(help CACHE ${name} PROPERTY HELPSTRING)
    if(help MATCHES "command line")
      set(_TAG_USERS_${name} "$CACHE{${name}}" CACHE INTERNAL "")
    endif()
  endforeach()
endfunction()

# Enabling CUDA tries the project's archs at once, and fails on a retired one, or on `native` with no
# GPU. The project may set them at any time before that, so this watches the variable.
function(_tag_mend_architectures variable access value)
  get_property(known GLOBAL PROPERTY _TAG_KNOWN_ARCHITECTURES)
  get_property(planned GLOBAL PROPERTY _TAG_PLANNED_ARCHITECTURES)
  get_property(is_for_elsewhere GLOBAL PROPERTY _TAG_IS_FOR_ELSEWHERE)
  set(usable "")
  foreach(arch IN LISTS value)
    string(REGEX REPLACE "^([0-9]+).*" "\\1" number "${arch}")
    if(number IN_LIST known OR NOT number MATCHES "^(native|[1-9][0-9]+)$")
      list(APPEND usable "${arch}")
    endif()
  endforeach()
  # torch's package turns the variable off, but a wheel should still get the project's archs.
  if(is_for_elsewhere AND access STREQUAL "MODIFIED_ACCESS" AND usable)
    if(NOT value STREQUAL "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
      set_property(GLOBAL PROPERTY _TAG_PROJECTS_ARCHITECTURES "${usable}")
    endif()
  endif()
  if(usable STREQUAL value)
    return()
  elseif(is_for_elsewhere AND NOT usable STREQUAL "")
    set(${variable} "${usable}" PARENT_SCOPE)
  else()
    set(${variable} "${planned}" PARENT_SCOPE)
  endif()
endfunction()

function(_tag_prepare_unmodified_project)
  set_property(GLOBAL PROPERTY _TAG_UNMODIFIED ON)
  set(is_for_python ON)
  if("$ENV{TORCH_ARCH_GUARD_RUN_BUILD}" STREQUAL "")
    set(is_for_python OFF)
    set(ENV{TORCH_ARCH_GUARD_RUN_BUILD} "${CMAKE_SOURCE_DIR}")
  endif()
  # A `python -c` that asks about the GPU is part of this build script.
  set(ENV{TORCH_ARCH_GUARD_RUN_CONFIGURING} 1)
  _tag_remember_users_lists()
  if(CMAKE_CUDA_COMPILER MATCHES "NOTFOUND$" AND NOT CMAKE_CXX_COMPILER_LOADED)
    unset(CMAKE_CUDA_COMPILER CACHE) # an earlier configure found none, but run may
  endif()
  if(NOT CMAKE_CXX_COMPILER)
    get_filename_component(CMAKE_CXX_COMPILER "$ENV{CXX}" PROGRAM PROGRAM_ARGS ignored)
  endif()
  if(NOT CMAKE_CXX_COMPILER)
    set(CMAKE_CXX_COMPILER c++)
  endif()
  _tag_detect()
  foreach(
    name
    TORCH
    TORCH_ROCM
    PLAN_ERROR
    REFUSAL
    LIST_TO_EXPORT
    KEEPS
    HOME
  )
    get_property(${name} GLOBAL PROPERTY _TAG_${name})
  endforeach()
  if(NOT TORCH OR TORCH_ROCM)
    return()
  endif()
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _tag_guard_unmodified_targets)
  if(NOT PLAN_ERROR STREQUAL "")
    # Only its targets can tell whether that matters, but it may fail before it has any.
    if(NOT REFUSAL STREQUAL "")
      _tag_note(error "${REFUSAL}")
    endif()
    return()
  endif()

  _tag_project_has(has_own_libtorch has_own_libtorch)
  if(is_for_python AND NOT Torch_DIR)
    set_property(GLOBAL PROPERTY _TAG_FOR_Torch_DIR "${TORCH}/share/cmake/Torch")
  elseif(NOT has_own_libtorch)
    # The project may have a libtorch of its own, and find_package tries only PATHS after these.
    set_property(GLOBAL PROPERTY _TAG_FOR_CMAKE_SYSTEM_APPBUNDLE_PATH "${TORCH}")
  endif()
  _tag_prepare_cuda(ignored)
  # For torch's own package, which also looks for the toolkit in two older ways.
  foreach(name CUDA_TOOLKIT_ROOT_DIR CUDAToolkit_ROOT)
    if(NOT ${name})
      set(${name} "${HOME}" CACHE PATH "The CUDA toolkit")
    endif()
  endforeach()
  if(NOT LIST_TO_EXPORT STREQUAL "")
    set(ENV{TORCH_CUDA_ARCH_LIST} "${LIST_TO_EXPORT}")
    set(ENV{TORCH_ARCH_GUARD_RUN_ANSWER} "${LIST_TO_EXPORT}")
  endif()
  if(NOT KEEPS)
    # The project may have set it before project(), or before it looked for torch.
    _tag_mend_architectures(ignored MODIFIED_ACCESS "${CMAKE_CUDA_ARCHITECTURES}")
    variable_watch(CMAKE_CUDA_ARCHITECTURES _tag_mend_architectures)
  endif()
endfunction()
