# This directory builds the unit tests, the fake NVIDIA driver and the fuzzers.
option(
  TAG_UNIT_TESTS_ONLY
  "Leave out the fake driver, which needs NVIDIA's headers, and the fuzzers"
)
if(NOT TAG_UNIT_TESTS_ONLY)
  add_subdirectory(fake_driver)
endif()

# GoogleTest is often installed without GoogleMock.
find_path(TAG_GMOCK_INCLUDE gmock/gmock.h)
if(TAG_GMOCK_INCLUDE)
  find_package(GTest QUIET)
endif()
if(NOT GTest_FOUND)
  include(../cmake/project/fetch.cmake)
  tag_fetch_sources(googletest)
  set(INSTALL_GTEST OFF)
  add_subdirectory("${googletest_source}" googletest EXCLUDE_FROM_ALL)
endif()

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS unit/*_test.cpp)
set(tested tag_helper)
if(TORCH_ARCH_GUARD_CLI)
  list(APPEND tested tag_cli)
else()
  list(FILTER unit_tests EXCLUDE REGEX "/unit/cli/")
endif()
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(FILTER unit_tests EXCLUDE REGEX "/unit/helper/(launcher|header_pruning)/")
endif()
add_executable(unit_tests ${unit_tests})
target_include_directories(unit_tests PRIVATE unit)
target_link_libraries(unit_tests PRIVATE ${tested} GTest::gmock GTest::gtest_main)
target_compile_options(unit_tests PRIVATE $<IF:$<BOOL:${MSVC}>,/Od,-O0>)
add_test(NAME unit COMMAND unit_tests)

if(TORCH_ARCH_GUARD_CLI AND NOT CMAKE_CROSSCOMPILING AND NOT TAG_UNIT_TESTS_ONLY)
  add_subdirectory(fuzz)
endif()
