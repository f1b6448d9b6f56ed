# This project has two modules, which link with the LIBRARIES, DIRECTORIES and OPTIONS of a test.
cmake_minimum_required(VERSION 3.24)
project(linking LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)
include(../common.cmake)

add_library(imported STATIC IMPORTED)
set_target_properties(imported PROPERTIES IMPORTED_LOCATION "${DIRECTORY}/libstale.a")

add_module(with_sources ../kernel.cu)
add_module(no_sources)
foreach(module with_sources no_sources)
  target_link_libraries(${module} PRIVATE ${LIBRARIES})
  target_link_directories(${module} PRIVATE ${DIRECTORIES})
  target_link_options(${module} PRIVATE ${OPTIONS})
  torch_arch_guard_target(${module})
endforeach()

if(ADOPT)
  add_library(adopted STATIC ../shapes/hopper.cu)
  target_link_libraries(with_sources PRIVATE adopted)
endif()
