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

add_library(
  tag_inspect
  STATIC
  binary/cubin.cpp
  binary/ptx.cpp
  inspect/container.cpp
  inspect/file_verdict.cpp
  inspect/format.cpp
  inspect/inventory.cpp
  inspect/kernel_names.cpp
  inspect/read_binary.cpp
  inspect/scanner.cpp
  inspect/unpack.cpp
)
target_link_libraries(tag_inspect PUBLIC tag_core tag::archive tag::lz4 tag::zstd)

add_library(
  tag_doctor
  STATIC
  doctor/advise.cpp
  doctor/build_tools.cpp
  doctor/check_build_tools.cpp
  doctor/check_driver.cpp
  doctor/check_extension_code.cpp
  doctor/check_extension_links.cpp
  doctor/check_libraries.cpp
  doctor/check_torch.cpp
  doctor/checks.cpp
  doctor/environment.cpp
  doctor/extensions.cpp
  doctor/finding.cpp
  doctor/fixes.cpp
  doctor/folders.cpp
  doctor/known_errors.cpp
  doctor/loader.cpp
  doctor/packages.cpp
  doctor/pick.cpp
  doctor/redact.cpp
  doctor/smoke_test.cpp
  doctor/torch_builds.cpp
  doctor/torch_import.cpp
  machine/driver_health.cpp
  machine/python.cpp
  machine/python_environment.cpp
)
target_link_libraries(tag_doctor PUBLIC tag_inspect)

add_executable(
  torch-arch-guard
  cli/advise.cpp
  cli/check.cpp
  cli/cmake_dir.cpp
  cli/devices.cpp
  cli/doctor.cpp
  cli/files.cpp
  cli/flags.cpp
  cli/init.cpp
  cli/inspect.cpp
  cli/log_input.cpp
  cli/machines.cpp
  cli/main.cpp
  cli/output.cpp
  cli/pick.cpp
)
target_link_libraries(torch-arch-guard PRIVATE tag_doctor CLI11::CLI11)
include(../cmake/project/embed_templates.cmake)
tag_embed_templates(torch-arch-guard)
set_property(
  SOURCE cli/main.cpp
  PROPERTY COMPILE_DEFINITIONS TORCH_ARCH_GUARD_VERSION="${PROJECT_VERSION}"
)
set_target_properties(
  torch-arch-guard
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" INSTALL_RPATH_USE_LINK_PATH ON
)
