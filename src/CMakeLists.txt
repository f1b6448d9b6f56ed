include(../cmake/detail/sources.cmake)
_tag_runtime_sources(runtime_sources)
_tag_planner_sources(planner_sources)
find_package(Threads REQUIRED)

add_library(tag_core STATIC ${runtime_sources} ${planner_sources} guard/no_manifest.cpp)
target_include_directories(tag_core PUBLIC . include)
target_link_libraries(tag_core PUBLIC ${CMAKE_DL_LIBS} Threads::Threads)

_tag_helper_sources(helper_sources)
add_executable(torch-arch-guard-configure ${helper_sources})
target_link_libraries(torch-arch-guard-configure PRIVATE tag_core)

if(NOT TORCH_ARCH_GUARD_CLI)
  return()
endif()
include(../cmake/project/dependencies.cmake)

add_library(
  tag_inspect
  STATIC
  binary/cubin.cpp
  binary/pe.cpp
  binary/ptx.cpp
  inspect/container.cpp
  inspect/file_verdict.cpp
  inspect/format.cpp
  inspect/inventory.cpp
  inspect/kernel_names.cpp
  inspect/read_binary.cpp
  inspect/scanner.cpp
  inspect/unpack.cpp
  machine/python.cpp
)
target_link_libraries(tag_inspect PUBLIC tag_core tag::archive tag::lz4 tag::zstd)

add_executable(
  torch-arch-guard
  cli/check.cpp
  cli/devices.cpp
  cli/files.cpp
  cli/flags.cpp
  cli/inspect.cpp
  cli/machines.cpp
  cli/main.cpp
  cli/output.cpp
)
target_link_libraries(torch-arch-guard PRIVATE tag_inspect CLI11::CLI11)
set_property(
  SOURCE cli/main.cpp
  PROPERTY COMPILE_DEFINITIONS TORCH_ARCH_GUARD_VERSION="${PROJECT_VERSION}"
)
set_target_properties(
  torch-arch-guard
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" INSTALL_RPATH_USE_LINK_PATH ON
)
