cmake_minimum_required(VERSION 3.24...4.1)
project(TorchArchGuard VERSION 0.1.0 LANGUAGES CXX)

if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/project/vendored.cmake)
  return()
endif()

option(TORCH_ARCH_GUARD_CLI "Build torch-arch-guard, which needs third-party libraries" ON)
option(BUILD_TESTING "Build the unit tests, fuzzers and benchmarks" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")

if(TORCH_ARCH_GUARD_CLI)
  include(cmake/project/dependencies.cmake)
endif()
add_subdirectory(src)
include(cmake/project/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
