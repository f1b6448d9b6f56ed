# Under add_subdirectory() or FetchContent: builds the helper now, and lets the parent's
# find_package(TorchArchGuard) use this source tree. Nothing else is added to the parent.
include(CMakePackageConfigHelpers)
include("${PROJECT_SOURCE_DIR}/cmake/detail/sources.cmake")

function(_tag_build_helper helper)
  _tag_runtime_sources(runtime)
  _tag_planner_sources(planner)
  _tag_helper_sources(own)
  list(FILTER runtime EXCLUDE REGEX "^guard/")
  set(sources ${runtime} ${planner} ${own})
  list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"\n")
  list(JOIN sources "" unity)

  set(root "${PROJECT_SOURCE_DIR}/src")
  file(GLOB_RECURSE inputs "${root}/*.cpp" "${root}/*.hpp" "${root}/*.inc")
  set(stale OFF)
  foreach(input IN LISTS inputs)
    if("${input}" IS_NEWER_THAN "${helper}")
      set(stale ON)
    endif()
  endforeach()
  if(NOT stale)
    return()
  endif()

  # It runs here, whatever the project is built for.
  set(compiler "${CMAKE_CXX_COMPILER}")
  if(CMAKE_CROSSCOMPILING)
    set(compiler c++)
  endif()
  message(STATUS "TorchArchGuard: building its helper, once")
  file(WRITE "${helper}.cpp" "${unity}")
  execute_process(
    COMMAND "${compiler}" -std=c++17 -w -pthread "-I${root}" "${helper}.cpp" -o "${helper}" -ldl
    COMMAND_ERROR_IS_FATAL ANY
  )
endfunction()

set(helper "${PROJECT_BINARY_DIR}/torch-arch-guard-configure")
_tag_build_helper("${helper}")
set_property(GLOBAL PROPERTY _TAG_HELPER "${helper}")
set_property(GLOBAL PROPERTY _TAG_SOURCES "${PROJECT_SOURCE_DIR}/src")
set_property(GLOBAL PROPERTY _TAG_INCLUDE "${PROJECT_SOURCE_DIR}/src/include")
set_property(GLOBAL PROPERTY _TAG_TEMPLATES "${PROJECT_SOURCE_DIR}/templates")

set(redirect "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/torcharchguard-config")
file(WRITE "${redirect}.cmake" "include([==[${PROJECT_SOURCE_DIR}/cmake/detail/setup.cmake]==])\n")
write_basic_package_version_file(
  "${redirect}-version.cmake"
  COMPATIBILITY AnyNewerVersion
  ARCH_INDEPENDENT
)
