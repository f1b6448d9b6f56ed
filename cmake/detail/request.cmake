# This file collects the arch lists that the user and the project have set in CMake, and adds them
# to a request for the build helper.
include_guard(GLOBAL)

# Remembers a value of CMAKE_CUDA_ARCHITECTURES that CMake filled in from nvcc's default or from
# CUDAARCHS, so that it is not mistaken for the user's request. CMake's own help text identifies
# such a value. If the user edits the entry later, it differs from the remembered value and so
# counts.
function(_tag_note_filled_architectures)
  get_property(help CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY HELPSTRING)
  set(value "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
  if(NOT help STREQUAL "CUDA architectures")
    unset(_TAG_FILLED_ARCHITECTURES CACHE)
  elseif(NOT DEFINED CACHE{_TAG_FILLED_ARCHITECTURES})
    # If both -D and CUDAARCHS are given, the entry has the value from -D but CMake's own help text.
    if(NOT "$ENV{CUDAARCHS}" STREQUAL "")
      set(value "$ENV{CUDAARCHS}")
    endif()
    set(_TAG_FILLED_ARCHITECTURES "${value}" CACHE INTERNAL "")
  endif()
endfunction()

# Adds the arch lists from the user's -D options to the caller's variable `request`. The build
# helper reads the environment variables itself.
function(_tag_request_user_archs)
  get_property(unmodified GLOBAL PROPERTY _TAG_UNMODIFIED)
  # An unmodified project may cache its own lists, so the user's values were saved beforehand.
  if(unmodified)
    _tag_request(TORCH_CUDA_ARCH_LIST "$CACHE{_TAG_USERS_TORCH_CUDA_ARCH_LIST}")
    _tag_request(CMAKE_CUDA_ARCHITECTURES "$CACHE{_TAG_USERS_CMAKE_CUDA_ARCHITECTURES}")
    set(request "${request}" PARENT_SCOPE)
    return()
  endif()
  _tag_note_filled_architectures()
  _tag_request(TORCH_CUDA_ARCH_LIST "$CACHE{TORCH_CUDA_ARCH_LIST}")
  set(value "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
  if(value AND NOT value STREQUAL "$CACHE{_TAG_FILLED_ARCHITECTURES}")
    _tag_request(CMAKE_CUDA_ARCHITECTURES "${value}")
  endif()
  set(request "${request}" PARENT_SCOPE)
endfunction()

# Adds the user's arch lists, and the project's arch lists and options for this target, to the
# caller's variable `request`.
function(_tag_request_target_archs target)
  _tag_request_user_archs()
  get_property(archs TARGET ${target} PROPERTY _TAG_ARCHS)
  _tag_request(archs "${archs}")
  _tag_directory_variable(list ${target} TORCH_CUDA_ARCH_LIST)
  _tag_request(project_TORCH_CUDA_ARCH_LIST "${list}")
  get_property(own TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
  # The property defaults to the cached value, which counts as the project's choice only if the
  # project also set a normal variable to that value. The cache entry is blanked for a moment, so
  # that only a normal variable is visible.
  set(cached "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
  if(DEFINED CACHE{CMAKE_CUDA_ARCHITECTURES})
    set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE "")
    _tag_directory_variable(variable ${target} CMAKE_CUDA_ARCHITECTURES)
    set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE "${cached}")
    if(own STREQUAL cached AND NOT own STREQUAL variable)
      set(own "")
    endif()
  endif()
  # Under `run`, cmake/intercept/prepare.cmake may have saved a list that torch's package cleared.
  if(NOT own)
    get_property(own GLOBAL PROPERTY _TAG_PROJECTS_ARCHITECTURES)
  endif()
  if(own)
    _tag_request(project_CUDA_ARCHITECTURES "${own}")
  endif()
  foreach(option MIN_ARCH POLICY)
    get_property(value TARGET ${target} PROPERTY _TAG_${option})
    string(TOLOWER ${option} key)
    _tag_request(${key} "${value}")
  endforeach()
  set(request "${request}" PARENT_SCOPE)
endfunction()

# Warns if an environment variable that chose the archs in the previous configure is no longer set.
# A build tool reruns CMake by itself, often from a shell that lacks the original variables.
function(_tag_warn_of_unset_variables)
  set(names TORCH_CUDA_ARCH_LIST CUDAARCHS TORCH_ARCH_GUARD_MACHINES)
  set(options TORCH_CUDA_ARCH_LIST TORCH_CUDA_ARCH_LIST TORCH_ARCH_GUARD_MACHINES)
  foreach(name option IN ZIP_LISTS names options)
    set(last "$CACHE{_TAG_LAST_${name}}")
    if(NOT last STREQUAL "" AND "$ENV{${name}}" STREQUAL "")
      message(
        WARNING
        " TorchArchGuard: ${name} is no longer in the environment, so its archs no longer apply.\n"
        " To keep them, configure with -D${option}=\"${last}\""
      )
    endif()
    set(_TAG_LAST_${name} "$ENV{${name}}" CACHE INTERNAL "")
  endforeach()
endfunction()
