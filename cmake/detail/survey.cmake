include_guard(GLOBAL)

# The helper arguments that ask it to choose whichever CUDA compilers nobody has named.
function(_tag_choice_arguments out)
  set(${out} "" PARENT_SCOPE)
  # A false CMAKE_CUDA_COMPILER is how check_language() and people ask for a CPU-only build.
  if(CMAKE_CUDA_COMPILER_LOADED OR (DEFINED CMAKE_CUDA_COMPILER AND NOT CMAKE_CUDA_COMPILER))
    return()
  endif()
  set(arguments choose=1 "cxx=${CMAKE_CXX_COMPILER}")
  if(CMAKE_CUDA_COMPILER AND NOT CMAKE_CUDA_COMPILER STREQUAL "$CACHE{_TAG_CHOSEN_NVCC}")
    list(GET CMAKE_CUDA_COMPILER 0 nvcc)
    list(APPEND arguments "nvcc=${nvcc}")
  elseif(NOT "$ENV{CUDACXX}" STREQUAL "")
    get_filename_component(nvcc "$ENV{CUDACXX}" PROGRAM PROGRAM_ARGS ignored)
    if(NOT nvcc)
      set(nvcc "$ENV{CUDACXX}")
    endif()
    list(APPEND arguments "nvcc=${nvcc}")
  endif()
  set(flags "${CMAKE_CUDA_FLAGS} $ENV{CUDAFLAGS} $ENV{NVCC_PREPEND_FLAGS} $ENV{NVCC_APPEND_FLAGS}")
  if(
    NOT "${CMAKE_CUDA_HOST_COMPILER}" STREQUAL "$CACHE{_TAG_CHOSEN_HOST}"
    OR NOT "$ENV{CUDAHOSTCXX}$ENV{NVCC_CCBIN}" STREQUAL ""
    OR flags MATCHES "-ccbin|--compiler-bindir|-allow-unsupported-compiler"
  )
    list(APPEND arguments host_is_named=1)
  endif()
  set(${out} "${arguments}" PARENT_SCOPE)
endfunction()

# The helper arguments for the saved machines that stand in for this one. Editing one replans.
function(_tag_machine_arguments out)
  set(arguments "")
  foreach(file IN LISTS TORCH_ARCH_GUARD_MACHINES)
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY "${CMAKE_SOURCE_DIR}" NORMALIZE)
    list(APPEND arguments "machine_file=${file}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  endforeach()
  set(${out} "${arguments}" PARENT_SCOPE)
endfunction()

# Looks at the machine, torch and the toolkits, once per configure.
function(_tag_survey)
  get_property(done GLOBAL PROPERTY _TAG_TORCH SET)
  if(done)
    return()
  endif()
  _tag_find_torch(torch)
  set_property(GLOBAL PROPERTY _TAG_TORCH "${torch}")

  _tag_user_request(request)
  _tag_argument(request project_TORCH_CUDA_ARCH_LIST "${TORCH_CUDA_ARCH_LIST}")
  if(
    CMAKE_CUDA_ARCHITECTURES
    AND NOT CMAKE_CUDA_ARCHITECTURES STREQUAL "$CACHE{CMAKE_CUDA_ARCHITECTURES}"
  )
    _tag_argument(request project_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
  endif()
  _tag_choice_arguments(choice)
  _tag_machine_arguments(machines)
  if(CMAKE_CROSSCOMPILING)
    list(APPEND choice cross=1)
  endif()
  set(
    answers
    nvcc
    host
    no_compiler
    isolation
    wrong_torch
    torch_rocm
    torch_standard
    torch_python
    torch_wheel_includes
    torch_definitions
    torch_python_definitions
  )
  foreach(answer IN LISTS answers)
    set(${answer} "")
  endforeach()
  _tag_find_python(python)
  _tag_ask(reply "" survey "torch=${torch}" "python=${python}" ${request} ${choice} ${machines})
  include("${reply}")
  foreach(answer IN LISTS answers)
    string(TOUPPER "${answer}" name)
    set_property(GLOBAL PROPERTY _TAG_${name} "${${answer}}")
  endforeach()

  # A project that needs no torch loses nothing by isolation, so that is only a notice.
  if(wrong_torch)
    string(REPLACE "\n" "\n " isolation "${isolation}")
    message(WARNING " TorchArchGuard: ${isolation}")
  elseif(isolation)
    message(STATUS "TorchArchGuard: ${isolation}")
  endif()
  if(torch_rocm)
    message(STATUS "TorchArchGuard: this torch is built for ROCm, so nothing is planned or guarded")
  endif()
  list(FILTER choice INCLUDE REGEX "^nvcc=")
  if(nvcc AND NOT choice)
    set_property(GLOBAL PROPERTY _TAG_NVCC_IS_OURS ON)
  endif()
endfunction()

# Points CMake at the chosen compilers, and says whether the caller should enable CUDA.
function(_tag_prepare_cuda out)
  get_property(nvcc GLOBAL PROPERTY _TAG_NVCC)
  get_property(host GLOBAL PROPERTY _TAG_HOST)
  get_property(ours GLOBAL PROPERTY _TAG_NVCC_IS_OURS)
  set(${out} OFF PARENT_SCOPE)
  if(CMAKE_CUDA_COMPILER_LOADED OR NOT nvcc)
    return()
  endif()
  set(${out} ON PARENT_SCOPE)

  set(previous "$CACHE{_TAG_CHOSEN_NVCC}")
  if(previous AND NOT previous STREQUAL nvcc)
    # The GPUs, torch or the installed toolkits changed. Make CMake examine the compiler anew.
    file(REMOVE "${CMAKE_PLATFORM_INFO_DIR}/CMakeCUDACompiler.cmake")
    if("$CACHE{CMAKE_CUDA_ARCHITECTURES}" STREQUAL "$CACHE{_TAG_FILLED_ARCHITECTURES}")
      unset(CMAKE_CUDA_ARCHITECTURES CACHE)
    endif()
    unset(_TAG_FILLED_ARCHITECTURES CACHE)
    unset(_TAG_CHOSEN_NVCC CACHE)
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
  if(ours)
    set(CMAKE_CUDA_COMPILER "${nvcc}" CACHE FILEPATH "CUDA compiler" FORCE)
    set(_TAG_CHOSEN_NVCC "${nvcc}" CACHE INTERNAL "")
  endif()
  if(host)
    set(CMAKE_CUDA_HOST_COMPILER "${host}" CACHE FILEPATH "nvcc's host compiler" FORCE)
    set(_TAG_CHOSEN_HOST "${host}" CACHE INTERNAL "")
  endif()
endfunction()
