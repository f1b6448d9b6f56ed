# Each line names a directory, and then the directories that it may use, directly or through them.
# docs/architecture.md says what they hold.
include(../cmake/project/directories.cmake)
find_package(Threads REQUIRED)

# runtime/ is compiled into other people's modules, and uses only the standard library.
tag_add_directory(runtime/support)
tag_add_directory(runtime/tables)
tag_add_directory(runtime/arch runtime/support runtime/tables)
tag_add_directory(runtime/binary runtime/arch)
tag_add_directory(runtime/package runtime/binary)
tag_add_directory(runtime/machine runtime/binary)
tag_add_directory(runtime/verdict runtime/machine runtime/package)
tag_add_directory(runtime/hook runtime/verdict)
target_link_libraries(tag_runtime_support PUBLIC ${CMAKE_DL_LIBS} Threads::Threads)
target_include_directories(tag_runtime_hook PUBLIC include)
# Only tests link this library. Users' builds compile its sources themselves.
set_target_properties(tag_runtime_hook PROPERTIES UNITY_BUILD OFF EXCLUDE_FROM_ALL ON)

# common/ is part of both programs, and uses no third-party library.
tag_add_directory(common/tables)
tag_add_directory(common/util runtime/binary)
tag_add_directory(common/toolchain common/tables common/util)
tag_add_directory(common/pyenv common/util runtime/package)
tag_add_directory(common/abi common/pyenv common/tables)
tag_add_directory(common/machine_files common/tables common/util runtime/machine)
tag_add_directory(common/run_session common/pyenv common/toolchain)
tag_add_directory(common/arch_plan common/machine_files common/run_session runtime/verdict)

# helper/ is the program that builds call. It uses no third-party library either.
tag_add_directory(helper/verify common/abi common/arch_plan)
tag_add_directory(helper/configure helper/verify)
tag_add_directory(helper/intercept helper/configure)
tag_add_directory(helper/header_pruning common/tables common/util)
tag_add_directory(helper/launcher helper/header_pruning helper/verify)
add_executable(torch-arch-guard-configure helper/main.cpp)
target_link_libraries(torch-arch-guard-configure PRIVATE tag_helper_intercept tag_helper_launcher)

tag_optimise_lightly(
  tag_runtime_package
  tag_runtime_machine
  tag_common_util
  tag_common_toolchain
  tag_common_pyenv
  tag_common_run_session
  tag_common_arch_plan
  tag_helper_verify
  tag_helper_configure
  tag_helper_intercept
  tag_helper_launcher
  torch-arch-guard-configure
)

if(NOT TORCH_ARCH_GUARD_CLI)
  return()
endif()

# cli/ is the command line, torch-arch-guard. It may use third-party libraries.
tag_add_directory(cli/inspect common/abi common/arch_plan)
tag_add_directory(cli/advice common/arch_plan)
tag_add_directory(cli/doctor/loader common/abi common/toolchain)
tag_add_directory(cli/doctor/environment cli/advice cli/doctor/loader cli/inspect)
tag_add_directory(cli/doctor/checks cli/doctor/environment)
tag_add_directory(cli/doctor/logs cli/doctor/checks)
tag_add_directory(cli/doctor/redaction common/util)
tag_add_directory(cli/run cli/doctor/checks)
tag_add_directory(cli/commands cli/doctor/logs cli/doctor/redaction cli/run)
target_link_libraries(tag_cli_inspect PRIVATE tag::archive tag::lz4 tag::zstd)
include(../cmake/project/embed_templates.cmake)
tag_embed_templates(tag_cli_commands)

add_executable(torch-arch-guard cli/main.cpp)
target_link_libraries(torch-arch-guard PRIVATE tag_cli_commands CLI11::CLI11)
target_compile_definitions(torch-arch-guard PRIVATE TORCH_ARCH_GUARD_VERSION="${PROJECT_VERSION}")
set_target_properties(torch-arch-guard PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

tag_optimise_lightly(
  tag_cli_advice
  tag_cli_doctor_loader
  tag_cli_doctor_environment
  tag_cli_doctor_checks
  tag_cli_doctor_redaction
  tag_cli_run
  tag_cli_commands
  torch-arch-guard
)
