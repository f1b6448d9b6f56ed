# This file has the build helper detect the GPUs, torch and the compilers, and makes CMake use the
# compilers that it chose.
include_guard(GLOBAL)

# Returns the nvcc that the user or the project named, or an empty string. An nvcc that
# TorchArchGuard chose in an earlier configure does not count.
function(_tag_named_nvcc out)
  set(nvcc "")
  if(CMAKE_CUDA_COMPILER AND NOT CMAKE_CUDA_COMPILER STREQUAL "$CACHE{_TAG_CHOSEN_NVCC}")
    list(GET CMAKE_CUDA_COMPILER 0 nvcc)
  elseif(NOT "$ENV{CUDACXX}" STREQUAL "")
    get_filename_component(nvcc "$ENV{CUDACXX}" PROGRAM PROGRAM_ARGS ignored)
    if(NOT nvcc)
      set(nvcc "$ENV{CUDACXX}")
    endif()
  endif()
  set(${out} "${nvcc}" PARENT_SCOPE)
endfunction()

# Has the build helper detect the machine, torch and the toolkits, once in each configure. Each
# field of the reply is stored in the global property _TAG_<FIELD>.
function(_tag_detect)
  get_property(done GLOBAL PROPERTY _TAG_TORCH SET)
  if(done)
    return()
  endif()
  _tag_find_torch(torch)
  set_property(GLOBAL PROPERTY _TAG_TORCH "${torch}")

  set(request_name detect)
  if(DEFINED ENV{TORCH_ARCH_GUARD_RUN})
    # Under `run`, the request "prepare" is sent instead. Its reply has the fields of "detect", and
    # also the preliminary plan, which gives the archs for the project as a whole.
    set(request_name prepare)
    _tag_export_user_switches()
  endif()
  set(request "")
  _tag_request_user_archs()
  _tag_request(project_TORCH_CUDA_ARCH_LIST "${TORCH_CUDA_ARCH_LIST}")
  if(
    CMAKE_CUDA_ARCHITECTURES
    AND NOT CMAKE_CUDA_ARCHITECTURES STREQUAL "$CACHE{CMAKE_CUDA_ARCHITECTURES}"
  )
    _tag_request(project_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
  endif()
  # Users and check_language() set CMAKE_CUDA_COMPILER to a false value to get a CPU-only build.
  if(NOT CMAKE_CUDA_COMPILER_LOADED AND (CMAKE_CUDA_COMPILER OR NOT DEFINED CMAKE_CUDA_COMPILER))
    _tag_request(choose 1)
  endif()
  _tag_named_nvcc(named_nvcc)
  _tag_request(nvcc "${named_nvcc}")
  _tag_request(cxx "${CMAKE_CXX_COMPILER}")
  _tag_request(cuda_flags "${CMAKE_CUDA_FLAGS} $ENV{CUDAFLAGS}")
  if(NOT "${CMAKE_CUDA_HOST_COMPILER}" STREQUAL "$CACHE{_TAG_CHOSEN_HOST}")
    _tag_request(named_host 1)
  endif()
  if(CMAKE_CROSSCOMPILING)
    _tag_request(cross 1)
  endif()
  _tag_request_each(machine_file "${TORCH_ARCH_GUARD_MACHINES}")
  _tag_request(source_directory "${CMAKE_SOURCE_DIR}")
  _tag_request(project_directory "${CMAKE_SOURCE_DIR}")
  _tag_find_python(python)
  set_property(GLOBAL PROPERTY _TAG_PYTHON "${python}")
  _tag_send_request(reply "" ${request_name})
  include("${reply}")
  foreach(field IN LISTS reply_fields)
    string(TOUPPER "${field}" name)
    set_property(GLOBAL PROPERTY _TAG_${name} "${reply_${field}}")
  endforeach()
  _tag_watch("${reply_machine_files}")

  # Build isolation is harmless to a project that does not need torch. So isolation causes a warning
  # only if the build has another torch than the user's, and otherwise a status message.
  if(reply_wrong_torch)
    string(REPLACE "\n" "\n " isolation "${reply_isolation}")
    message(WARNING " TorchArchGuard: ${isolation}")
  elseif(NOT reply_isolation STREQUAL "")
    message(STATUS "TorchArchGuard: ${reply_isolation}")
  endif()
  if(reply_torch_rocm)
    message(STATUS "TorchArchGuard: ${reply_rocm_notice}")
  endif()
  if(reply_nvcc AND named_nvcc STREQUAL "")
    set_property(GLOBAL PROPERTY _TAG_NVCC_WAS_CHOSEN ON)
  endif()
endfunction()

# Sets CMake's CUDA compiler and host compiler to the chosen ones. Returns whether the caller should
# enable the CUDA language.
function(_tag_prepare_cuda out)
  get_property(nvcc GLOBAL PROPERTY _TAG_NVCC)
  get_property(host GLOBAL PROPERTY _TAG_HOST)
  get_property(was_chosen GLOBAL PROPERTY _TAG_NVCC_WAS_CHOSEN)
  set(${out} OFF PARENT_SCOPE)
  if(CMAKE_CUDA_COMPILER_LOADED OR NOT nvcc)
    return()
  endif()
  set(${out} ON PARENT_SCOPE)
  # With Visual Studio, the toolset determines which nvcc runs. If that is not the nvcc that the
  # build helper chose, the helper warns when it plans a target.
  if(CMAKE_GENERATOR MATCHES "^Visual Studio")
    return()
  endif()

  set(previous "$CACHE{_TAG_CHOSEN_NVCC}")
  if(previous AND NOT previous STREQUAL nvcc)
    # The GPUs, torch or the installed toolkits have changed, so CMake must identify the new nvcc.
    file(REMOVE "${CMAKE_PLATFORM_INFO_DIR}/CMakeCUDACompiler.cmake")
    if("$CACHE{CMAKE_CUDA_ARCHITECTURES}" STREQUAL "$CACHE{_TAG_FILLED_ARCHITECTURES}")
      unset(CMAKE_CUDA_ARCHITECTURES CACHE)
    endif()
    unset(_TAG_FILLED_ARCHITECTURES CACHE)
    unset(_TAG_CHOSEN_NVCC CACHE)
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
  if(was_chosen)
    set(CMAKE_CUDA_COMPILER "${nvcc}" CACHE FILEPATH "CUDA compiler" FORCE)
    set(_TAG_CHOSEN_NVCC "${nvcc}" CACHE INTERNAL "")
  endif()
  if(host)
    set(CMAKE_CUDA_HOST_COMPILER "${host}" CACHE FILEPATH "nvcc's host compiler" FORCE)
    set(_TAG_CHOSEN_HOST "${host}" CACHE INTERNAL "")
  endif()
endfunction()
