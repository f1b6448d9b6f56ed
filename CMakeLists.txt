cmake_minimum_required(VERSION 3.24...4.1)
set(version 0.1.0)

if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  # A VERSION here would become that of a parent project that has none.
  project(TorchArchGuard LANGUAGES CXX)
  set(PROJECT_VERSION ${version})
  include(cmake/project/vendored.cmake)
  include(cmake/project/first_call.cmake)
  return()
endif()
project(TorchArchGuard VERSION ${version} LANGUAGES CXX)

option(TORCH_ARCH_GUARD_CLI "Build torch-arch-guard, which needs third-party libraries" ON)
set(static_by_default OFF)
if(WIN32 OR CMAKE_CROSSCOMPILING)
  set(static_by_default ON)
endif()
option(TORCH_ARCH_GUARD_STATIC "Build those libraries even if installed" ${static_by_default})
option(BUILD_TESTING "Build the unit tests, the fake driver and the fuzzers" OFF)
# Windows' headers define macros that would leak from one source into the next.
set(unity_by_default ON)
if(BUILD_TESTING OR WIN32)
  set(unity_by_default OFF)
endif()
option(
  TORCH_ARCH_GUARD_UNITY
  "Compile each directory as one file, to install quickly"
  ${unity_by_default}
)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(MSVC)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:/W3;/permissive-;/utf-8;/bigobj>")
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
endif()

if(TORCH_ARCH_GUARD_STATIC AND MSVC)
  set(CMAKE_MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>")
elseif(TORCH_ARCH_GUARD_STATIC AND MINGW)
  add_link_options(-static)
elseif((TORCH_ARCH_GUARD_STATIC OR SKBUILD) AND NOT APPLE)
  # Every Mac has libc++. Some distributions leave the static libstdc++ to a package of its own.
  include(CheckLinkerFlag)
  check_linker_flag(CXX "-static-libstdc++;-static-libgcc" TAG_HAS_STATIC_CXX_LIBRARY)
  if(TAG_HAS_STATIC_CXX_LIBRARY)
    add_link_options("$<$<LINK_LANGUAGE:CXX>:-static-libstdc++;-static-libgcc>")
  endif()
endif()

if(TORCH_ARCH_GUARD_CLI)
  include(cmake/project/dependencies.cmake)
endif()
add_subdirectory(src)
include(cmake/project/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
