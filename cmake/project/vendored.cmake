# This file sets TorchArchGuard up when it is vendored with add_subdirectory() or FetchContent. It
# compiles the build helper at configure time, and makes the parent project's
# find_package(TorchArchGuard) use this source tree. It adds nothing else to the parent.
include(CMakePackageConfigHelpers)
include("${PROJECT_SOURCE_DIR}/cmake/project/directories.cmake")

function(_tag_compile_helper helper root)
  if(MSVC)
    # With the Visual Studio generators, only CMake can set up cl's environment, so try_compile is
    # used.
    set(CMAKE_TRY_COMPILE_CONFIGURATION Release)
    set(CMAKE_TRY_COMPILE_TARGET_TYPE EXECUTABLE)
    set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)
    try_compile(
      _TAG_HELPER_BUILT
      "${PROJECT_BINARY_DIR}/helper"
      SOURCES "${helper}.cpp"
      CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${root}"
      COMPILE_DEFINITIONS /EHsc /utf-8 /bigobj /WX-
      CXX_STANDARD 17
      COPY_FILE "${helper}"
      OUTPUT_VARIABLE log
    )
    if(NOT _TAG_HELPER_BUILT)
      message(FATAL_ERROR "TorchArchGuard: its helper did not compile:\n${log}")
    endif()
    unset(_TAG_HELPER_BUILT CACHE)
    return()
  endif()

  # The build helper runs on the build machine, so a cross build compiles it with the host's `c++`.
  set(compiler "${CMAKE_CXX_COMPILER}")
  separate_arguments(rest NATIVE_COMMAND "${CMAKE_CXX_COMPILER_ARG1}") # as in CXX="ccache g++"
  if(CMAKE_CROSSCOMPILING)
    set(compiler c++)
    set(rest "")
  endif()
  set(libraries -ldl)
  if(CMAKE_HOST_WIN32)
    set(libraries -static)
  endif()
  # -O1 is a compromise: the build helper scans 20 MB of headers for each source that a build
  # compiles, but compiling the helper itself must not delay the configure for long.
  execute_process(
    COMMAND
      "${compiler}" ${rest} -std=c++17 -O1 -w -pthread "-I${root}" "${helper}.cpp" -o "${helper}"
      ${libraries}
    COMMAND_ERROR_IS_FATAL ANY
  )
endfunction()

# Compiles the build helper as one translation unit, unless it is newer than all of its sources.
function(_tag_build_helper helper)
  set(patterns "runtime/*/*.*" "common/*/*.*" "helper/*/*.*" "helper/*.*")
  _tag_find_sources(inputs ${CMAKE_HOST_SYSTEM_NAME} ${patterns})
  # runtime/hook/ is compiled only into users' modules, and not into the helper.
  list(FILTER inputs EXCLUDE REGEX "^runtime/hook/")
  set(sources "${inputs}")
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  _tag_write_unity("${helper}.cpp" ${sources})

  set(root "${PROJECT_SOURCE_DIR}/src")
  set(stale OFF)
  foreach(input IN LISTS inputs)
    if("${root}/${input}" IS_NEWER_THAN "${helper}")
      set(stale ON)
    endif()
  endforeach()
  if(NOT stale)
    return()
  endif()

  message(STATUS "TorchArchGuard: building its helper, once")
  _tag_compile_helper("${helper}" "${root}")
endfunction()

set(helper "${PROJECT_BINARY_DIR}/torch-arch-guard-configure")
if(CMAKE_HOST_WIN32)
  string(APPEND helper .exe)
endif()
_tag_build_helper("${helper}")
set_property(GLOBAL PROPERTY _TAG_HELPER "${helper}")
set_property(GLOBAL PROPERTY _TAG_SOURCES "${PROJECT_SOURCE_DIR}/src")
set_property(GLOBAL PROPERTY _TAG_INCLUDE "${PROJECT_SOURCE_DIR}/src/include")
set_property(GLOBAL PROPERTY _TAG_RUNTIME "${PROJECT_BINARY_DIR}/runtime.cpp")
_tag_write_runtime("${PROJECT_BINARY_DIR}/runtime.cpp")

set(redirect "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/torcharchguard-config")
file(WRITE "${redirect}.cmake" "include([==[${PROJECT_SOURCE_DIR}/cmake/detail/setup.cmake]==])\n")
write_basic_package_version_file(
  "${redirect}-version.cmake"
  COMPATIBILITY AnyNewerVersion
  ARCH_INDEPENDENT
)
