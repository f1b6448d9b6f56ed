include_guard(GLOBAL)

# CMake fills in CMAKE_CUDA_ARCHITECTURES from nvcc's default or from CUDAARCHS, which is no
# request. Its own help text gives that away; remembering the value lets a later edit count.
function(_tag_note_filled_architectures)
  get_property(help CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY HELPSTRING)
  set(value "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
  if(NOT help STREQUAL "CUDA architectures")
    unset(_TAG_FILLED_ARCHITECTURES CACHE)
  elseif(NOT DEFINED CACHE{_TAG_FILLED_ARCHITECTURES})
    # With both -D and CUDAARCHS, CMake keeps the value of the first and its own help text.
    if(NOT "$ENV{CUDAARCHS}" STREQUAL "")
      set(value "$ENV{CUDAARCHS}")
    endif()
    set(_TAG_FILLED_ARCHITECTURES "${value}" CACHE INTERNAL "")
  endif()
endfunction()

# Adds what the person building asked for to `request`. The helper reads the environment.
function(_tag_request_users_archs)
  get_property(unmodified GLOBAL PROPERTY _TAG_UNMODIFIED)
  if(unmodified) # the cache may hold that project's own lists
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

# The same, followed by what the project asked for on this target.
function(_tag_request_targets_archs target)
  _tag_request_users_archs()
  get_property(archs TARGET ${target} PROPERTY _TAG_ARCHS)
  _tag_request(archs "${archs}")
  _tag_directory_variable(list ${target} TORCH_CUDA_ARCH_LIST)
  _tag_request(project_TORCH_CUDA_ARCH_LIST "${list}")
  get_property(own TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
  # The property starts as the cached value, which is not the project's word unless a variable of
  # the project says the same. Such a variable shows while the cache is blank.
  set(cached "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
  if(DEFINED CACHE{CMAKE_CUDA_ARCHITECTURES})
    set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE "")
    _tag_directory_variable(variable ${target} CMAKE_CUDA_ARCHITECTURES)
    set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE "${cached}")
    if(own STREQUAL cached AND NOT own STREQUAL variable)
      set(own "")
    endif()
  endif()
  if(NOT own) # see cmake/intercept/prepare.cmake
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

# A build tool reruns CMake by itself, often in a shell without the first run's variables.
function(_tag_warn_of_vanished_lists)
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
