# Under `run`, this file fails the configure of a project that has CUDA sources but would compile
# none of them.
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/inputs.cmake")

# Returns the targets that are defined in a directory and in all of its subdirectories.
function(_tag_targets_below out directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(inner DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(one IN LISTS inner)
    _tag_targets_below(more "${one}")
    list(APPEND targets ${more})
  endforeach()
  set(${out} "${targets}" PARENT_SCOPE)
endfunction()

# Returns one fact that the build helper reads from the project's files, such as `compiles_kernels`.
# The request "project" is sent once in a configure, and its reply is kept in global properties.
function(_tag_project_has out trait)
  get_property(is_known GLOBAL PROPERTY _TAG_PROJECT_${trait} SET)
  if(NOT is_known)
    set(request "")
    _tag_request(project_directory "${CMAKE_SOURCE_DIR}")
    _tag_send_request(reply "" project)
    include("${reply}")
    foreach(field IN LISTS reply_fields)
      set_property(GLOBAL PROPERTY _TAG_PROJECT_${field} "${reply_${field}}")
    endforeach()
  endif()
  get_property(value GLOBAL PROPERTY _TAG_PROJECT_${trait})
  set(${out} "${value}" PARENT_SCOPE)
endfunction()

# Passes the cache options that the user gave on the command line or in a preset to the build
# helper, because one of them may ask for a CPU-only build. They are recognised by their help text.
# A project's option() overwrites that text, so the name of the CPU-only option is kept in the cache
# for later configures.
function(_tag_export_user_switches)
  get_property(names DIRECTORY PROPERTY CACHE_VARIABLES)
  foreach(name IN LISTS names)
    get_property(help CACHE "${name}" PROPERTY HELPSTRING)
    if(help MATCHES "command line" OR name STREQUAL "$CACHE{_TAG_SWITCH_FOR_CPU}")
      if("${name}=$CACHE{${name}}" MATCHES "^[A-Za-z0-9_]+=[A-Za-z01]+$")
        set(
          ENV{TORCH_ARCH_GUARD_RUN_SWITCHES}
          "$ENV{TORCH_ARCH_GUARD_RUN_SWITCHES} ${CMAKE_MATCH_0}"
        )
      endif()
    endif()
  endforeach()
endfunction()

# Fails the configure if the project is expected to build kernels, but none of its targets does.
function(_tag_require_gpu_code)
  get_property(switch GLOBAL PROPERTY _TAG_SWITCH_FOR_CPU)
  get_property(failure GLOBAL PROPERTY _TAG_IF_NO_GPU_CODE)
  set(_TAG_SWITCH_FOR_CPU "${switch}" CACHE INTERNAL "")
  if("${failure}" STREQUAL "")
    return()
  endif()
  _tag_targets_below(targets "${CMAKE_SOURCE_DIR}")
  foreach(target IN LISTS targets)
    _tag_cuda_sources(sources ${target})
    # Object files come from FindCUDA or from a custom command, and may contain kernels.
    if(NOT sources STREQUAL "" OR sources_others MATCHES "\\.o(;|$)")
      return()
    endif()
  endforeach()
  # If the project's CMake files never mention CUDA sources, its .cu files are not part of this
  # build.
  _tag_project_has(has_kernels compiles_kernels)
  if(has_kernels)
    _tag_fail("${CMAKE_PROJECT_NAME} ${failure}")
  endif()
endfunction()
